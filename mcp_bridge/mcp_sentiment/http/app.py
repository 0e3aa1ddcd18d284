"""The ASGI application: the guard around the HTTP routes, the hooks and MCP."""

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.version import VERSION
from mcp_sentiment.hooks.router import hook_router
from mcp_sentiment.http import probes, routes
from mcp_sentiment.http.error_answers import ERROR_HANDLERS, ErrorAnswer
from mcp_sentiment.http.event_streams import EventStreams
from mcp_sentiment.http.guard import Guard
from mcp_sentiment.http.meter import Meter
from sentiment_streams.limits import MAX_REQUEST_BYTES


def build_app(bridge: Bridge, mcp_endpoint: ASGIApp, token: str) -> ASGIApp:
    api = FastAPI(
        title="Sentiment Archaeology",
        version=VERSION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=ERROR_HANDLERS,
        generate_unique_id_function=lambda route: route.name,
        # Traces would export paths, which hold session ids, and logs the text of errors.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    api.state.bridge = bridge
    api.state.token = token
    api.state.event_streams = EventStreams(bridge)
    api.add_middleware(Meter, bridge.metrics)
    api.add_route("/mcp", mcp_endpoint)  # type: ignore[arg-type]
    for router in (routes.router, hook_router(bridge)):
        api.include_router(
            router,
            responses={"4XX": {"model": ErrorAnswer}, "5XX": {"model": ErrorAnswer}},
        )
    api.include_router(probes.router)
    description = api.openapi()  # FastAPI keeps this one, and serves it.
    description["security"] = [{"token": []}]
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}

    # FastAPI's `max_body_size` would run this same middleware three times for each request.
    guarded = Guard(RequestBodyLimitMiddleware(api, MAX_REQUEST_BYTES), bridge.settings, token)
    if not bridge.settings.allowed_origins:
        return guarded
    return CORSMiddleware(
        guarded,
        allow_origins=guarded.origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Mcp-Session-Id"],
    )

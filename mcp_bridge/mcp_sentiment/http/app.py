"""The ASGI application: the HTTP routes, the hooks and MCP, behind one guard."""

import time

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.routing import APIRoute
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.failures import report_failure
from mcp_sentiment.core.metrics import BridgeMetrics
from mcp_sentiment.core.version import VERSION
from mcp_sentiment.hooks.router import hook_router
from mcp_sentiment.http import phrases, routes
from mcp_sentiment.http.errors import ERROR_HANDLERS, ErrorAnswer, error_response
from mcp_sentiment.http.events import EventStreams
from mcp_sentiment.http.guard import Guard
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
    api.add_middleware(_RequestMetrics, bridge.metrics)
    api.add_route("/mcp", mcp_endpoint)  # type: ignore[arg-type]
    for router in (routes.router, phrases.router, hook_router(bridge)):
        api.include_router(
            router,
            responses={"4XX": {"model": ErrorAnswer}, "5XX": {"model": ErrorAnswer}},
        )
    api.include_router(routes.probes)
    description = api.openapi()  # FastAPI caches this object, so the changes below are served.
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


class _RequestMetrics:
    """Counts and times each request, and answers 500 to an unexpected error."""

    def __init__(self, app: ASGIApp, metrics: BridgeMetrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, has_answered = time.perf_counter(), False

        async def send_and_count(message: Message) -> None:
            nonlocal has_answered
            if message["type"] == "http.response.start":
                has_answered = True
                if isinstance(route := scope.get("route"), APIRoute):
                    seconds = time.perf_counter() - started
                    self._metrics.request(route.path_format, message["status"], seconds)
            await send(message)

        try:
            await self._app(scope, receive, send_and_count)
        except Exception as error:  # uvicorn would log the error's text, which may quote a person.
            failure = error_response(report_failure("A request", error), 500)
            if not has_answered:
                await failure(scope, receive, send_and_count)

"""The ASGI application: the guard around the HTTP routes and MCP."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import fields
from functools import cache
from typing import Any

from starlette.convertors import PathConvertor, register_url_convertor
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.failures import report_failure
from mcp_sentiment.core.misspellings import refuse_unknown
from mcp_sentiment.http.endpoint import Endpoint
from mcp_sentiment.http.events import EventStream
from mcp_sentiment.http.guard import PROBES, Guard
from mcp_sentiment.http.openapi import describe
from mcp_sentiment.http.responses import error_response, json_response, response_to
from mcp_sentiment.http.routes import ENDPOINTS
from mcp_sentiment.mcp.streamable_http import McpEndpoint
from sentiment_streams.errors import Refused, Unavailable


class _AnyText(PathConvertor):
    """An id may hold slashes and line breaks, and paths arrive decoded."""

    regex = "(?s:.*)"


register_url_convertor("any_text", _AnyText())


@asynccontextmanager
async def open_app(bridge: Bridge, token: str) -> AsyncIterator[ASGIApp]:
    by_path = defaultdict(list)
    for endpoint in (*ENDPOINTS, Endpoint("GET", "/openapi.json", get_openapi, dict[str, Any])):
        by_path[endpoint.path.replace("}", ":any_text}")].append(endpoint)
    mcp = McpEndpoint(bridge)
    routes = [Route("/mcp", mcp)]
    routes += [Route(path, _Path(bridge, endpoints)) for path, endpoints in by_path.items()]
    not_found = error_response("No such route. /openapi.json lists them.", 404)
    app: ASGIApp = Guard(Router(routes, default=not_found), bridge.settings, token)
    if origins := bridge.settings.allowed_origins:
        app = CORSMiddleware(
            app,
            allow_origins=[origin.lower().rstrip("/") for origin in origins],
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Mcp-Session-Id"],
        )
    async with mcp.sessions.run():
        yield app


async def get_openapi(bridge: Bridge, request: Request) -> dict[str, Any]:
    return _description()


@cache
def _description() -> dict[str, Any]:
    return describe(ENDPOINTS)


class _Path:
    """The operations of one path, each timed, with its errors turned into answers."""

    def __init__(self, bridge: Bridge, endpoints: Iterable[Endpoint]) -> None:
        self._bridge = bridge
        self._endpoints = {endpoint.method: endpoint for endpoint in endpoints}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        endpoint = self._endpoints.get("GET" if scope["method"] == "HEAD" else scope["method"])
        if endpoint is None:
            allowed = ", ".join(self._endpoints)
            refusal = error_response(f"This route takes {allowed}.", 405, {"Allow": allowed})
            return await refusal(scope, receive, send)
        response = await self._respond(endpoint, Request(scope, receive))
        self._bridge.metrics.request(
            endpoint.path, response.status_code, time.perf_counter() - started
        )
        return await response(scope, receive, send)

    async def _respond(self, endpoint: Endpoint, request: Request) -> Response | EventStream:
        try:
            if request.scope["query_string"] and endpoint.path not in PROBES:
                _refuse_unknown_parameters(endpoint, request)
            answer = await endpoint.handler(self._bridge, request)
            return answer if isinstance(answer, (Response, EventStream)) else json_response(answer)
        except (Refused, Unavailable) as error:
            return response_to(error)
        except ClientDisconnect:
            return error_response("The body ended early.", 400)
        except Exception as error:  # uvicorn would log the error's text.
            return error_response(report_failure(endpoint.handler.__name__, error), 500)


def _refuse_unknown_parameters(endpoint: Endpoint, request: Request) -> None:
    """Ignoring `?session_id=` or `?afterr=` would give a wrong answer that looks right."""
    refuse_unknown(request.query_params, [field.name for field in fields(endpoint.query)])

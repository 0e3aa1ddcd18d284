"""MCP over Streamable HTTP."""

from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from mcp import types
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.open_files import StreamPlaces
from mcp_sentiment.mcp.older_clients import OlderClients
from mcp_sentiment.mcp.server import open_server
from mcp_sentiment.mcp.subscriptions import Subscriptions
from sentiment_streams.errors import Unavailable
from sentiment_streams.limits import MAX_REQUEST_BYTES


class McpEndpoint:
    def __init__(self, app: ASGIApp, subscriptions: Subscriptions) -> None:
        self._app = app
        self.subscriptions = subscriptions
        self._places = StreamPlaces()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_listen = Headers(scope=scope).get("mcp-method") == "subscriptions/listen"
        try:
            with self._places.take() if is_listen or scope["method"] == "GET" else nullcontext():
                await self._app(scope, _without_bom(receive), send)
        except Unavailable as refusal:
            error = {"code": types.INTERNAL_ERROR, "message": str(refusal)}
            response = JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 503)
            await response(scope, receive, send)


@asynccontextmanager
async def open_mcp_endpoint(bridge: Bridge) -> AsyncIterator[McpEndpoint]:
    subscriptions = Subscriptions()
    async with open_server(bridge, subscriptions) as server:
        sessions = StreamableHTTPSessionManager(
            server,
            json_response=True,  # It is quicker than SSE.
            max_request_body_size=MAX_REQUEST_BYTES,
            max_sessions=None,  # `OlderClients` makes room, where the SDK would refuse.
        )
        async with sessions.run():
            yield McpEndpoint(OlderClients(sessions.handle_request), subscriptions)


def _without_bom(receive: Receive) -> Receive:
    """The SDK reads strict UTF-8, but refuses the byte-order mark that the other routes take."""
    mark = BOM_UTF8

    async def receive_clean() -> Message:
        nonlocal mark
        message = await receive()
        if mark and message.get("body"):
            message["body"], mark = message["body"].removeprefix(mark), b""
        return message

    return receive_clean

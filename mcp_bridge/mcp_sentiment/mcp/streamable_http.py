"""MCP over Streamable HTTP."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from mcp import types
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.open_files import StreamLimit
from mcp_sentiment.mcp.server import open_server
from mcp_sentiment.mcp.subscriptions import Subscriptions
from sentiment_streams.errors import Unavailable
from sentiment_streams.limits import MAX_MCP_SESSIONS, MAX_REQUEST_BYTES

_SESSION_IDLE_SECONDS = 30 * 60


class McpEndpoint:
    """The SDK's endpoint, with a limit on the number of open streams."""

    def __init__(self, app: ASGIApp, subscriptions: Subscriptions) -> None:
        self._app = app
        self.subscriptions = subscriptions
        self._stream_limit = StreamLimit()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if scope["method"] != "GET" and headers.get("mcp-method") != "subscriptions/listen":
            await self._app(scope, receive, send)
            return
        try:
            await self._serve_stream(headers.get(MCP_SESSION_ID_HEADER), scope, receive, send)
        except Unavailable as refusal:
            error = {"code": types.INTERNAL_ERROR, "message": str(refusal)}
            response = JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 503)
            await response(scope, receive, send)

    async def _serve_stream(
        self, mcp_session_id: str | None, scope: Scope, receive: Receive, send: Send
    ) -> None:
        with self._stream_limit.take(), ExitStack() as stack:

            async def send_and_note_opening(message: Message) -> None:
                await send(message)
                if mcp_session_id and message.get("status") == 200:
                    is_open = self.subscriptions.stream_is_open(mcp_session_id)
                    is_open.set()
                    stack.callback(is_open.clear)

            await self._app(scope, receive, send_and_note_opening)


@asynccontextmanager
async def open_mcp_endpoint(bridge: Bridge) -> AsyncIterator[McpEndpoint]:
    subscriptions = Subscriptions()
    async with open_server(bridge, subscriptions) as server:
        sessions = StreamableHTTPSessionManager(
            server,
            json_response=True,  # It is quicker than SSE.
            max_request_body_size=MAX_REQUEST_BYTES,
            # Only clients from before 2026-07-28 have sessions, and many never close theirs.
            session_idle_timeout=_SESSION_IDLE_SECONDS,
            max_sessions=MAX_MCP_SESSIONS,
        )
        async with sessions.run():
            yield McpEndpoint(sessions.handle_request, subscriptions)

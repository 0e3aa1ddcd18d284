"""MCP over Streamable HTTP."""

from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass

from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.mcp.server import open_server
from mcp_sentiment.mcp.subscriptions import Subscriptions
from sentiment_streams.limits import MAX_REQUEST_BYTES


@dataclass
class McpEndpoint:
    sessions: StreamableHTTPSessionManager
    subscriptions: Subscriptions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        serve = self._stream if scope["method"] == "GET" else self.sessions.handle_request
        await serve(scope, _without_bom(receive), send)

    async def _stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve an older client's notification stream, and say while it is open."""
        is_open = self.subscriptions.stream_of(Headers(scope=scope).get(MCP_SESSION_ID_HEADER, ""))
        with ExitStack() as stack:

            async def send_and_note(message: Message) -> None:
                await send(message)
                if message.get("status") == 200:
                    is_open.set()
                    stack.callback(is_open.clear)

            await self.sessions.handle_request(scope, receive, send_and_note)


@asynccontextmanager
async def open_mcp_endpoint(bridge: Bridge) -> AsyncIterator[McpEndpoint]:
    subscriptions = Subscriptions()
    async with open_server(bridge, subscriptions) as server:
        # Clients of the older protocol need sessions to be notified, and JSON is quicker than SSE.
        sessions = StreamableHTTPSessionManager(
            server, json_response=True, max_request_body_size=MAX_REQUEST_BYTES
        )
        async with sessions.run():
            yield McpEndpoint(sessions, subscriptions)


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

"""MCP over Streamable HTTP."""

from codecs import BOM_UTF8
from contextlib import ExitStack

from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.http.responses import response_to
from mcp_sentiment.mcp.server import build_server
from sentiment_streams.errors import TooLarge
from sentiment_streams.limits import MAX_REQUEST_BYTES


class McpEndpoint:
    def __init__(self, bridge: Bridge) -> None:
        self._subscriptions = bridge.subscriptions
        # Clients of the older protocol need sessions to be notified, and JSON is quicker than SSE.
        self.sessions = StreamableHTTPSessionManager(
            build_server(bridge), json_response=True, max_request_body_size=MAX_REQUEST_BYTES
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        serve = self._stream if scope["method"] == "GET" else self.sessions.handle_request
        try:
            await serve(scope, _without_bom(receive), send)
        except TooLarge as refusal:  # The guard stopped a chunked body.
            await response_to(refusal)(scope, receive, send)

    async def _stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve an older client's notification stream, and say while it is open."""
        is_open = self._subscriptions.stream_of(Headers(scope=scope).get(MCP_SESSION_ID_HEADER, ""))
        with ExitStack() as stack:

            async def send_and_note(message: Message) -> None:
                await send(message)
                if message.get("status") == 200:
                    is_open.set()
                    stack.callback(is_open.clear)

            await self.sessions.handle_request(scope, receive, send_and_note)


def _without_bom(receive: Receive) -> Receive:
    """Let a body start with a byte-order mark, as it may on the other routes."""
    mark = BOM_UTF8

    async def receive_clean() -> Message:
        nonlocal mark
        message = await receive()
        if mark and message.get("body"):
            message["body"], mark = message["body"].removeprefix(mark), b""
        return message

    return receive_clean

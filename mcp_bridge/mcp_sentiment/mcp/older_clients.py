"""The HTTP sessions of clients from before 2026-07-28, many of which leave without a word.

When room runs out, the longest idle session that has no stream open is ended. If its client is
still there it gets a 404, on which the protocol has it start a new one.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

import httpx2
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sentiment_streams.limits import MAX_MCP_SESSIONS

_SCOPE_KEY = "sentiment.older_client"


@dataclass
class OlderClient:
    end_session: Callable[[], Awaitable[None]]
    has_stream: asyncio.Event = field(default_factory=asyncio.Event)
    """The SDK drops a notification that is sent while no stream is open."""


def older_client_of(request: Request | None) -> OlderClient | None:
    return request.scope.get(_SCOPE_KEY) if request else None


class OlderClients:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._by_session_id: dict[str, OlderClient] = {}
        """The longest idle first."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        session_id = Headers(scope=scope).get(MCP_SESSION_ID_HEADER, "")
        client = scope[_SCOPE_KEY] = self._by_session_id.pop(session_id, None)
        if client and scope["method"] != "DELETE":
            self._by_session_id[session_id] = client
        with ExitStack() as stack:

            async def send_and_note(message: Message) -> None:
                succeeded = message.get("status") == 200
                if succeeded and not session_id:
                    await self._admit(Headers(raw=message["headers"]).get(MCP_SESSION_ID_HEADER))
                await send(message)
                if succeeded and client and scope["method"] == "GET":
                    client.has_stream.set()
                    stack.callback(client.has_stream.clear)

            await self._app(scope, receive, send_and_note)

    async def _admit(self, session_id: str | None) -> None:
        if not session_id:
            return
        self._by_session_id[session_id] = OlderClient(partial(self._end, session_id))
        if len(self._by_session_id) > MAX_MCP_SESSIONS:
            idle = (each for each in self._by_session_id.values() if not each.has_stream.is_set())
            await next(idle).end_session()

    async def _end(self, session_id: str) -> None:
        """The SDK's one public way to end a session is the request that its client would send."""
        self._by_session_id.pop(session_id, None)
        request = httpx2.Request(
            "DELETE", "http://localhost/mcp", headers={MCP_SESSION_ID_HEADER: session_id}
        )
        await httpx2.ASGITransport(self._app).handle_async_request(request)

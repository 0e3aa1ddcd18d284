"""The chats that each client's hook feeds, so that its MCP calls can reach the same ones."""

from typing import NamedTuple

from starlette.requests import Request

from sentiment_streams.clock import now_ms
from sentiment_streams.records import parse_session_id

CLIENT_HEADER = "x-sentiment-client"
_REMEMBERED_CLIENTS = 1024


def client_of(request: Request | None) -> str | None:
    """The client that sent a request, if it says. The name may have to serve as a session id."""
    name = request.headers.get(CLIENT_HEADER) if request else None
    return parse_session_id(name) if name else None


class _LastPrompt(NamedTuple):
    session_id: str
    at_ms: int


class Chats:
    def __init__(self) -> None:
        self._last: dict[str | None, _LastPrompt] = {}

    def prompted(self, client: str | None, session_id: str) -> None:
        self._last.pop(client, None)
        self._last[client] = _LastPrompt(session_id, now_ms())
        if len(self._last) > _REMEMBERED_CLIENTS:
            del self._last[next(iter(self._last))]

    def session_of(self, client: str | None) -> str | None:
        last = self._last.get(client)
        return last.session_id if last else None

    def last_heard(self) -> dict[str, int]:
        return {client: last.at_ms for client, last in self._last.items() if client}

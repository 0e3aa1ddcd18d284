"""The chats that each client's hook feeds, so that its MCP calls can reach the same ones."""

from dataclasses import dataclass

from starlette.requests import Request

from sentiment_streams.clock import now_ms
from sentiment_streams.errors import Refused
from sentiment_streams.records import parse_session_id

CLIENT_HEADER = "x-sentiment-client"
_REMEMBERED_CLIENTS = 1024
_REMEMBERED_CHATS = 64


def client_of(request: Request | None) -> str | None:
    """The client that sent a request, if it says. The name may have to serve as a session id."""
    name = request.headers.get(CLIENT_HEADER) if request else None
    return parse_session_id(name) if name else None


@dataclass
class _Chat:
    prompted_at_ms: int
    is_answering: bool = True


class Chats:
    """A host's chats share one MCP entry, so only its hook can tell which of them is calling."""

    def __init__(self, window_ms: int) -> None:
        self._window_ms = window_ms
        # By client and then by session, each in the order of its last prompt.
        self._chats: dict[str | None, dict[str, _Chat]] = {}

    def prompted(self, client: str | None, session_id: str) -> None:
        chats = self._chats[client] = self._chats.pop(client, {})
        chats.pop(session_id, None)
        chats[session_id] = _Chat(now_ms())
        if len(chats) > _REMEMBERED_CHATS:
            del chats[next(iter(chats))]
        if len(self._chats) > _REMEMBERED_CLIENTS:
            del self._chats[next(iter(self._chats))]

    def replied(self, client: str | None, session_id: str) -> None:
        if chat := self._chats.get(client, {}).get(session_id):
            chat.is_answering = False

    def likely_caller(self, client: str | None) -> str | None:
        """The last chat to be prompted, unless only an earlier one is still being answered."""
        candidates = self._candidates(client) or list(self._chats.get(client, ()))
        return candidates[-1] if candidates else None

    def require_one_caller(self, client: str | None) -> None:
        candidates = self._candidates(client)
        # A turn that was cut short may look open for good, so it must be the latest one too.
        if candidates and candidates != list(self._chats[client])[-1:]:
            raise Refused(
                "Another chat is open, and this call could reach it. Ask again once that chat has "
                "its answer, or give this one's session_id, which `sentiment watch` shows."
            )

    def last_heard(self) -> dict[str, int]:
        return {
            client: max(chat.prompted_at_ms for chat in chats.values())
            for client, chats in self._chats.items()
            if client
        }

    def _candidates(self, client: str | None) -> list[str]:
        """The chats that are being answered or, if none is, all that are recent."""
        since_ms = now_ms() - self._window_ms
        chats = self._chats.get(client, {})
        recent = [name for name, chat in chats.items() if chat.prompted_at_ms > since_ms]
        return [name for name in recent if chats[name].is_answering] or recent

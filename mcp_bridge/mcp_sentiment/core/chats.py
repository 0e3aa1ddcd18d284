"""Finds the session of an MCP call that names none. A caller that may be any chat is refused."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cachetools import LRUCache, TTLCache
from starlette.requests import Request

from mcp_sentiment.core.hosts import HOSTS
from mcp_sentiment.core.notices import UNKNOWN_CHAT
from sentiment_engine import DEFAULT_SESSION
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import Refused
from sentiment_streams.records import parse_session_id

CLIENT_HEADER = "x-sentiment-client"

_SESSION_KEY = "sentiment/sessionId"
_CODEX_SESSION_KEY = "threadId"
# Set-up makes one such name for all of an assistant's chats, also those that its hook keeps from
# the service. So hearing from only one chat under it does not show that there is no other.
_NAME_FROM_SETUP = re.compile(f"({'|'.join(HOSTS)})-[0-9a-f]{{8}}")
_MAX_CLIENTS = 1024

FindChat = Callable[[], str | None]
"""Gives the session id of the chat that a stdio server works for, if that is known."""


class Caller(NamedTuple):
    client: str | None
    chat: object = None
    """The session id in the call's `_meta`, not yet validated."""

    @property
    def is_from_setup(self) -> bool:
        return bool(_NAME_FROM_SETUP.fullmatch(self.client or ""))

    def named_chat(self) -> str:
        if not self.chat:
            raise Refused(
                f"{UNKNOWN_CHAT} Give this chat's session_id if you were told it, and never "
                "another's. Otherwise the person can run `sentiment doctor` to find the cause."
            )
        return parse_session_id(self.chat)


def client_of(request: Request | None) -> str | None:
    """The client that sent a request, if it says. The name may have to serve as a session id."""
    name = request.headers.get(CLIENT_HEADER) if request else None
    return parse_session_id(name) if name else None


def caller_of(request: Request | None, params: Mapping[str, Any] | None) -> Caller:
    return Caller(client_of(request), _chat_in(params))


def chat_meta(params: Mapping[str, Any] | None, find_chat: FindChat | None) -> dict[str, object]:
    """The `_meta` with which a stdio server passes a request on to the service."""
    chat = _chat_in(params) or (find_chat and find_chat())
    return {_SESSION_KEY: chat} if chat else {}


def _chat_in(params: Mapping[str, Any] | None) -> object:
    meta = (params or {}).get("_meta") or {}
    return meta.get(_SESSION_KEY) or meta.get(_CODEX_SESSION_KEY)


class Chats:
    """The chats whose prompts have lately come from each client's hook."""

    def __init__(self, window_ms: int) -> None:
        self._window_ms = window_ms
        self._last_prompt_ms = LRUCache[str, int](_MAX_CLIENTS)
        self._recent = LRUCache[str, TTLCache[str, None]](_MAX_CLIENTS)

    def note_prompt(self, client: str, session_id: str) -> None:
        self._last_prompt_ms[client] = now_ms()
        # Two are enough to tell one chat from several.
        chats = self._recent.setdefault(client, TTLCache(2, self._window_ms / 1000))
        chats[session_id] = None

    def last_heard(self) -> dict[str, int]:
        return dict(self._last_prompt_ms)

    def session_of(self, caller: Caller) -> str:
        if caller.client is None:
            return DEFAULT_SESSION
        if caller.chat or caller.is_from_setup:
            return caller.named_chat()
        chats = list(self._recent.get(caller.client, ()))
        if len(chats) > 1:
            raise Refused(
                f"{UNKNOWN_CHAT} Several chats use this client name. Give a session_id, or give "
                "each chat a name of its own."
            )
        return chats[0] if chats else caller.client

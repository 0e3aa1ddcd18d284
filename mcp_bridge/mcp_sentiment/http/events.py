"""Server-sent events. Each client has a backlog of its own, so a slow one delays nobody."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic_core import to_json
from sse_starlette import EventSourceResponse
from starlette.types import Receive, Scope, Send

from mcp_sentiment.core.bridge import Bridge, ConfigEvent, Kind
from mcp_sentiment.core.open_files import StreamLimit
from sentiment_engine import StrategyMood
from sentiment_streams.limits import MAX_EVENT_BACKLOG
from sentiment_streams.records import AnyEvent, StrategyEvent
from sentiment_streams.runtime.listeners import Notice

_SECONDS_UNTIL_STALLED = 60
_FRAMES_PER_WRITE = 16
_FELL_BEHIND = {"error": f"This client fell {MAX_EVENT_BACKLOG:,} events behind. Connect again."}


@dataclass(frozen=True)
class SessionFilter:
    labels: dict[str, str] = field(default_factory=dict)
    mood: StrategyMood | None = None
    session_id: str | None = None

    def passes(self, event: AnyEvent) -> bool:
        """A filter on a mood also passes the event in which a session leaves that mood."""
        ended_mood = event.previous_mood if isinstance(event, StrategyEvent) else None
        has_mood = self.mood in (None, event.mood, ended_mood)
        return has_mood and self.labels.items() <= event.labels.items()


class EventStreams:
    def __init__(self, bridge: Bridge) -> None:
        self.open: set[EventStream] = set()
        self.limit = StreamLimit()
        bridge.listeners.append(self.announce)
        bridge.metrics.subscriptions.labels("sse").set_function(self.open.__len__)

    def announce(self, kind: Kind, notice: Notice | ConfigEvent) -> None:
        session_id = notice.session_id if isinstance(notice, Notice) else None
        streams = [stream for stream in self.open if stream.may_want(kind, session_id)]
        if not streams or not (event := notice.event() if isinstance(notice, Notice) else notice):
            return
        if streams := [stream for stream in streams if stream.wants(event)]:
            frame = _frame(kind, event)
            for stream in streams:
                stream.add(frame)


class EventStream(EventSourceResponse):
    media_type = "text/event-stream"

    def __init__(
        self, streams: EventStreams, kinds: Collection[str], sessions: SessionFilter
    ) -> None:
        super().__init__(self._chunks(), sep="\n", send_timeout=_SECONDS_UNTIL_STALLED)
        self._streams = streams
        self._kinds = kinds
        self._sessions = sessions
        self._backlog: deque[bytes] = deque()
        self._has_backlog = asyncio.Event()
        self._fell_behind = False

    def may_want(self, kind: Kind, session_id: str | None) -> bool:
        """As far as can be told without parsing the event."""
        if kind not in self._kinds or self._fell_behind:
            return False
        return session_id is None or self._sessions.session_id in (None, session_id)

    def wants(self, event: AnyEvent | ConfigEvent) -> bool:
        return isinstance(event, ConfigEvent) or self._sessions.passes(event)

    def add(self, frame: bytes) -> None:
        self._fell_behind = len(self._backlog) >= MAX_EVENT_BACKLOG
        self._backlog.append(_frame("error", _FELL_BEHIND) if self._fell_behind else frame)
        self._has_backlog.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Register before sending the headers, so that a client that has them misses no event.
        self._streams.open.add(self)
        try:
            with self._streams.limit.take(), suppress(TimeoutError):
                await super().__call__(scope, receive, send)
        finally:
            self._streams.open.discard(self)

    async def _chunks(self) -> AsyncIterator[bytes]:
        # Some clients and proxies hold the headers back until the body begins.
        yield b": connected\n\n"
        while self._backlog or not self._fell_behind:
            await self._has_backlog.wait()
            self._has_backlog.clear()
            while self._backlog:
                # Clients share their frames. Joining a whole backlog would give each its own copy.
                count = min(len(self._backlog), _FRAMES_PER_WRITE)
                yield b"".join(self._backlog.popleft() for _ in range(count))


def _frame(kind: str, event: object) -> bytes:
    # Escape all but ASCII: terminals obey some characters, and parsers split lines on others.
    return f"event: {kind}\ndata: {to_json(event, ensure_ascii=True).decode()}\n\n".encode()

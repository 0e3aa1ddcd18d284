"""Server-sent events. Each client has a backlog of its own, so a slow one delays nobody."""

import asyncio
import json
from collections.abc import AsyncIterator, Collection

import orjson
from sse_starlette import EventSourceResponse
from starlette.types import Receive, Scope, Send

from sentiment_streams.errors import Unavailable
from sentiment_streams.limits import MAX_EVENT_BACKLOG, MAX_STREAMS

KINDS = ("state", "strategy", "config")
_SECONDS_UNTIL_STALLED = 60
_FELL_BEHIND = {"error": f"This client fell {MAX_EVENT_BACKLOG:,} events behind. Connect again."}


class EventStream:
    """One client's stream, and the ASGI response that sends it."""

    status_code = 200

    def __init__(
        self, streams: set["EventStream"], kinds: Collection[str], session_id: str | None
    ) -> None:
        self._streams = streams
        self._kinds = kinds
        self._session_id = session_id
        self._backlog: list[bytes] = []
        self._has_backlog = asyncio.Event()
        self._fell_behind = False

    def wants(self, kind: str, session_id: str | None) -> bool:
        in_session = session_id is None or self._session_id in (None, session_id)
        return kind in self._kinds and in_session and not self._fell_behind

    def add(self, frame: bytes) -> None:
        self._fell_behind = len(self._backlog) >= MAX_EVENT_BACKLOG
        self._backlog.append(_frame("error", _FELL_BEHIND) if self._fell_behind else frame)
        self._has_backlog.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Joining before the headers go out means that a client who has them misses nothing.
        self._streams.add(self)
        try:
            response = EventSourceResponse(
                self._chunks(), sep="\n", send_timeout=_SECONDS_UNTIL_STALLED
            )
            await response(scope, receive, send)
        except TimeoutError:
            pass
        finally:
            self._streams.discard(self)

    async def _chunks(self) -> AsyncIterator[bytes]:
        # Some clients and proxies hold the headers back until the body begins.
        yield b": connected\n\n"
        while self._backlog or not self._fell_behind:
            await self._has_backlog.wait()
            self._has_backlog.clear()
            frames, self._backlog = self._backlog, []
            yield b"".join(frames)


class EventStreams:
    def __init__(self) -> None:
        self._streams: set[EventStream] = set()

    def __len__(self) -> int:
        return len(self._streams)

    def open(self, kinds: Collection[str], session_id: str | None) -> EventStream:
        if len(self._streams) >= MAX_STREAMS:
            raise Unavailable(f"The limit of {MAX_STREAMS:,} event streams is reached.")
        return EventStream(self._streams, kinds, session_id)

    def announce(self, kind: str, session_id: str | None, event: object) -> None:
        frame = None
        for stream in self._streams:
            if stream.wants(kind, session_id):
                frame = frame or _frame(kind, event)
                stream.add(frame)


def _frame(kind: str, event: object) -> bytes:
    data = orjson.dumps(event).decode()
    if not data.isprintable():
        # orjson leaves in some characters that a terminal obeys, or a reader takes for a new line.
        data = json.dumps(orjson.loads(data))
    return f"event: {kind}\ndata: {data}\n\n".encode()

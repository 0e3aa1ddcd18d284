"""Who is told when an event is sent, and who is waiting for a session's row."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sentiment_streams.errors import Refused
from sentiment_streams.records import EVENT_TYPES, AnyEvent, EventKind, decode_json, parse
from sentiment_streams.sessions.row import Row

_log = logging.getLogger(__name__)


class Notice:
    """That a session has had an event. Most listeners need no more, so it is parsed on demand."""

    __slots__ = ("_event", "kind", "session_id")

    def __init__(self, kind: EventKind, session_id: str, event: AnyEvent | bytes) -> None:
        self.kind, self.session_id = kind, session_id
        self._event: AnyEvent | bytes | None = event

    def event(self) -> AnyEvent | None:
        """None for junk, which anyone who may write to an event topic can put there."""
        if isinstance(self._event, bytes):
            try:
                event: AnyEvent = parse(EVENT_TYPES[self.kind], decode_json(self._event))
            except Refused:
                self._event = None
            else:
                self._event = event
        return self._event


Listener = Callable[[Notice], None]


class Listeners:
    def __init__(self) -> None:
        self._listeners: tuple[Listener, ...] = ()

    def __bool__(self) -> bool:
        return bool(self._listeners)

    def add(self, listener: Listener) -> Callable[[], None]:
        def remove() -> None:
            self._listeners = tuple(each for each in self._listeners if each is not listener)

        self._listeners += (listener,)
        return remove

    def tell(self, events: Iterable[AnyEvent]) -> None:
        for event in events:
            self.notify(Notice(event.kind, event.session_id, event))

    def notify(self, notice: Notice) -> None:
        for listener in self._listeners:
            try:
                listener(notice)
            except Exception:  # One listener's fault must not cost the others their event.
                _log.exception("An event listener failed.")


class DeadLetter(NamedTuple):
    """A worker's refusal of a record."""

    source: str
    """The record's `topic:partition:offset`."""
    refusal: Refused


class Watchers:
    """Lets a caller see each new row and dead letter of a session, from the moment it asks."""

    def __init__(self) -> None:
        self._queues: dict[str, list[asyncio.Queue[Row | DeadLetter]]] = {}

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._queues

    @contextmanager
    def watch(self, session_id: str) -> Iterator[asyncio.Queue[Row | DeadLetter]]:
        queue: asyncio.Queue[Row | DeadLetter] = asyncio.Queue()
        self._queues.setdefault(session_id, []).append(queue)
        try:
            yield queue
        finally:
            self._queues[session_id].remove(queue)
            if not self._queues[session_id]:
                del self._queues[session_id]

    def show(self, session_id: str, outcome: Row | DeadLetter) -> None:
        for queue in self._queues.get(session_id, ()):
            queue.put_nowait(outcome)

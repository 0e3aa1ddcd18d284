"""Who is told when an event is sent, and who is waiting for a session's row."""

import asyncio
import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sentiment_streams.errors import Refused
from sentiment_streams.records import AnyEvent, EventKind
from sentiment_streams.sessions.row import Row

_log = logging.getLogger(__name__)


Listener = Callable[[AnyEvent], None]


class Listeners:
    def __init__(self) -> None:
        self._listeners: tuple[tuple[Listener, Collection[EventKind]], ...] = ()

    def __bool__(self) -> bool:
        return bool(self._listeners)

    def add(self, listener: Listener, kinds: Collection[EventKind]) -> Callable[[], None]:
        added = listener, kinds

        def remove() -> None:
            self._listeners = tuple(each for each in self._listeners if each is not added)

        self._listeners += (added,)
        return remove

    def tell(self, events: Iterable[AnyEvent]) -> None:
        for event in events:
            for listener, kinds in self._listeners:
                try:
                    if event.kind in kinds:
                        listener(event)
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

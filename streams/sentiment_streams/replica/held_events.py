"""Hands events from the topics to a bridge's listeners: once each, and not before their row."""

import time
from collections import OrderedDict
from itertools import takewhile

from sentiment_engine.repeats import REMEMBERED_IDS, with_id
from sentiment_streams.records import AnyEvent, Event, TurnEvent
from sentiment_streams.runtime.listeners import Listeners
from sentiment_streams.runtime.session_table import SessionTable

_REMEMBERED_EVENTS = 200_000
_LONGEST_HOLD_SECONDS = 30


class HeldEvents:
    """An event is written before its row, so a listener that read at once would be misled."""

    def __init__(self, rows: SessionTable, listeners: Listeners) -> None:
        self._rows = rows
        self._listeners = listeners
        self._offered = [""] * (_REMEMBERED_EVENTS // REMEMBERED_IDS)
        """Digests of the latest events' ids, in buckets. A set would take 20 times the memory."""
        self._held: OrderedDict[str, tuple[float, list[Event]]] = OrderedDict()

    def offer(self, event: AnyEvent) -> None:
        bucket = hash(event.event_id) % len(self._offered)
        if (with_this_one := with_id(self._offered[bucket], event.event_id)) is None:
            return
        self._offered[bucket] = with_this_one
        if isinstance(event, TurnEvent):  # It describes its own turn, whatever the row says now.
            self._listeners.tell([event])
            return
        self._held.setdefault(event.session_id, (time.monotonic(), []))[1].append(event)
        self.release(event.session_id)

    def release(self, session_id: str) -> None:
        """Pass on those of a session's events that its row has reached."""
        if session_id in self._held:
            _, events = self._held.pop(session_id)
            ready = len(list(takewhile(self._has_row, events)))
            if events[ready:]:
                self._held[session_id] = time.monotonic(), events[ready:]
            self._listeners.tell(events[:ready])

    def tick(self) -> None:
        """Stop waiting for rows that never came."""
        too_old = time.monotonic() - _LONGEST_HOLD_SECONDS
        while self._held and next(iter(self._held.values()))[0] < too_old:
            _, (_, events) = self._held.popitem(last=False)
            self._listeners.tell(events)

    def _has_row(self, event: Event) -> bool:
        trigger = event.trigger
        if event.session_id not in self._rows:  # The last event of all comes as the row is evicted.
            return trigger.silence_at is not None
        return self._rows.progress(event.session_id) >= (trigger.born, trigger.revision)

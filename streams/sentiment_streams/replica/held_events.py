"""Hands events from the topics to a bridge's listeners: once each, and not before their row."""

import time
from collections import OrderedDict
from itertools import takewhile

import msgspec

from sentiment_engine.repeats import REMEMBERED_IDS, with_id
from sentiment_streams.records import EventKind, Trigger
from sentiment_streams.runtime.listeners import Listeners, Notice
from sentiment_streams.runtime.session_table import SessionTable

_REMEMBERED_EVENTS = 200_000
_LONGEST_HOLD_SECONDS = 30
MOST_HELD_BYTES = 16 * 2**20
"""Past this, as after that time, the oldest events go on without their rows."""


class _Heading(msgspec.Struct):
    event_id: str
    session_id: str
    trigger: Trigger | None = None
    """A turn's event has none. It describes its own turn, whatever the row says now."""


_read_heading = msgspec.json.Decoder(_Heading).decode
_Held = list[tuple[Trigger, Notice, int]]
"""A session's events in order, each with its size."""


class HeldEvents:
    """An event is written before its row, so a listener that read at once would be misled."""

    def __init__(self, rows: SessionTable, listeners: Listeners) -> None:
        self._rows = rows
        self._listeners = listeners
        self._offered = [""] * (_REMEMBERED_EVENTS // REMEMBERED_IDS)
        """Digests of the latest events' ids, in buckets. A set would take 20 times the memory."""
        self._held: OrderedDict[str, tuple[float, _Held]] = OrderedDict()
        self._held_bytes = 0

    def offer(self, kind: EventKind, data: bytes) -> None:
        try:
            heading = _read_heading(data)
        except (ValueError, RecursionError):
            return  # Anyone who may write to these topics can put junk there.
        bucket = hash(heading.event_id) % len(self._offered)
        if (with_this_one := with_id(self._offered[bucket], heading.event_id)) is None:
            return
        self._offered[bucket] = with_this_one
        session_id, trigger = heading.session_id, heading.trigger
        notice = Notice(kind, session_id, data)
        if not trigger or (session_id not in self._held and self._has_row(session_id, trigger)):
            self._listeners.notify(notice)
            return
        _, held = self._held.setdefault(session_id, (time.monotonic(), []))
        held.append((trigger, notice, len(data)))
        self._held_bytes += len(data)
        while self._held_bytes > MOST_HELD_BYTES:
            self._pass_on_oldest()

    def release(self, session_id: str) -> None:
        """Pass on those of a session's events that its row has reached."""
        if session_id in self._held:
            _, held = self._held.pop(session_id)
            ready = list(takewhile(lambda each: self._has_row(session_id, each[0]), held))
            if rest := held[len(ready) :]:
                self._held[session_id] = time.monotonic(), rest
            self._pass_on(ready)

    def tick(self) -> None:
        """Stop waiting for rows that never came."""
        too_old = time.monotonic() - _LONGEST_HOLD_SECONDS
        while self._held and next(iter(self._held.values()))[0] < too_old:
            self._pass_on_oldest()

    def _pass_on_oldest(self) -> None:
        _, (_, held) = self._held.popitem(last=False)
        self._pass_on(held)

    def _pass_on(self, held: _Held) -> None:
        for _, notice, size in held:
            self._held_bytes -= size
            self._listeners.notify(notice)

    def _has_row(self, session_id: str, trigger: Trigger) -> bool:
        if session_id not in self._rows:  # The last event of all comes as the row is evicted.
            return trigger.silence_at is not None
        return self._rows.progress(session_id) >= (trigger.born, trigger.revision)

"""A table's sessions: the busy ones kept decoded, and the timer that announces decay and evicts."""

from collections import OrderedDict
from collections.abc import Iterator, MutableMapping
from heapq import heappop, heappush
from typing import Protocol

from sentiment_engine import Engine
from sentiment_streams.records import Event, Record
from sentiment_streams.sessions.row import Origin, Row, StoredRow
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import Outcome, pass_time, step

# A tick handles no more, so that a crowd of sessions due at once never holds up messages.
_MOST_PER_TICK = 500
_MOST_OPEN = 1_000
_BUSY_MS = 60_000
"""For this long after its last record, a decoded session does not make way for another."""


class Rows(Protocol):
    def get(self, session_id: str) -> Row | None: ...

    def put(self, session_id: str, row: Row) -> None: ...

    def discard(self, session_id: str) -> None: ...


class PackedRows:
    """Rows as JSON in a mapping, which in a worker is Faust's table."""

    def __init__(self, packed: MutableMapping[str, StoredRow]) -> None:
        self.packed = packed

    def get(self, session_id: str) -> Row | None:
        return self.packed[session_id].unpack() if session_id in self.packed else None

    def put(self, session_id: str, row: Row) -> None:
        self.packed[session_id] = row.pack()

    def discard(self, session_id: str) -> None:
        del self.packed[session_id]


class Schedule:
    """One timer for each key. A timer may fire early, and its owner then schedules it again.

    That way a busy session, whose time keeps moving away, adds nothing to the heap.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[int, str]] = []
        self._timers: dict[str, int] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._timers)

    def __len__(self) -> int:
        return len(self._timers)

    def __contains__(self, key: str) -> bool:
        return key in self._timers

    def schedule_at(self, key: str, time_ms: int) -> None:
        if time_ms < self._timers.get(key, time_ms + 1):
            self._timers[key] = time_ms
            heappush(self._heap, (time_ms, key))

    def is_due(self, now_ms: int) -> bool:
        return bool(self._heap) and self._heap[0][0] <= now_ms

    def pop_due(self, now_ms: int, limit: int) -> list[str]:
        keys: list[str] = []
        while len(keys) < limit and self.is_due(now_ms):
            time_ms, key = heappop(self._heap)
            if self._timers.get(key) == time_ms:
                del self._timers[key]
                keys.append(key)
        return keys


class LiveSessions:
    """A worker has one for each partition, and so each partition has its own timer."""

    def __init__(self, rows: Rows, max_age_ms: int) -> None:
        self.rows = rows
        self._max_age_ms = max_age_ms
        self._announced_until_ms: dict[str, int] = {}
        self._schedule = Schedule()
        self._changed: dict[str, Session] = {}
        """The sessions that are newer than their rows."""
        self._recent = OrderedDict[str, Session]()
        """The sessions that stay decoded, least recently used first."""
        self.most_open = _MOST_OPEN
        """How many sessions stay decoded."""
        self.placeholders: set[str] = set()
        """The rows that stand for no session, and so take none of `max_sessions`."""

    def __iter__(self) -> Iterator[str]:
        """The sessions whose timers run here."""
        return iter(self._schedule)

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._schedule

    def count(self) -> int:
        """How many sessions count towards `max_sessions`, whether or not they are written yet."""
        return len(self._schedule) - len(self.placeholders)

    def open(self, session_id: str, engine: Engine) -> Session:
        """A session for `step` to change, after which it must be `put` back."""
        session = self._recent.pop(session_id, None) or self._changed.get(session_id)
        if session and session.engine is engine:
            return session
        self.write_one(session_id)
        return self._restore(session_id, engine, self.rows.get(session_id))

    def put(self, session: Session) -> None:
        """Keep a changed session. Its row reaches `rows` by the next `write`."""
        self._changed[session.id] = session
        if self._make_room(session.row.arrival):
            self._recent[session.id] = session
            if session.row.revision <= 1:  # A new one must count towards `max_sessions` at once.
                self._set_timer(session.id, session.row)
        else:
            self.write_one(session.id)

    def write(self) -> None:
        changed, self._changed = self._changed, {}
        for session in changed.values():
            self._write(session)

    def write_one(self, session_id: str) -> None:
        if session := self._changed.pop(session_id, None):
            self._write(session)

    def apply(
        self, engine: Engine, record: Record, origin: Origin, hint_holdout: float = 0
    ) -> Outcome | None:
        """Step a session and write its row at once."""
        session = self.open(record.session_id, engine)
        if outcome := step(session, record, origin, hint_holdout):
            self.put(session)
            self.write_one(session.id)
        return outcome

    def _make_room(self, now_ms: int) -> bool:
        """Whether one more session can stay decoded, if need be in place of an idle one.

        If busy sessions took each other's places, each would be gone before its next record.
        """
        if len(self._recent) < self.most_open:
            return True
        idlest = next(iter(self._recent.values()), None)
        if idlest is None or now_ms - idlest.row.arrival < _BUSY_MS:
            return False
        self.write_one(idlest.id)
        del self._recent[idlest.id]
        return True

    def _restore(self, session_id: str, engine: Engine, row: Row | None) -> Session:
        self._recent.pop(session_id, None)
        session = Session(session_id, engine, row)
        session.announced_until_ms = self._announced_until_ms.get(session_id, 0)
        return session

    def _write(self, session: Session) -> None:
        self.rows.put(session.id, session.to_row())
        self._set_timer(session.id, session.row)

    def start_timer(self, session_id: str, row: Row) -> None:
        """Take note of a row that someone else has put into `rows`."""
        self._recent.pop(session_id, None)
        self._set_timer(session_id, row)

    def _set_timer(self, session_id: str, row: Row) -> None:
        self._announced_until_ms.pop(session_id, None)
        if row.revision:
            self.placeholders.discard(session_id)
        else:
            self.placeholders.add(session_id)
        self._reschedule(session_id, row, row.wakes_at)

    def is_live(self, session_id: str, now_ms: int) -> bool:
        row = self.rows.get(session_id) if session_id in self else None
        return row is not None and now_ms < self._idle_at(row)

    def is_due(self, now_ms: int) -> bool:
        return self._schedule.is_due(now_ms)

    def tick(self, now_ms: int, engine: Engine) -> tuple[list[Event], list[str]]:
        """Returns the events that have come due, and the sessions evicted."""
        events: list[Event] = []
        evicted: list[str] = []
        for session_id in self._schedule.pop_due(now_ms, _MOST_PER_TICK):
            if session_id in self._changed:  # Its timer is out of date, and writing sets it anew.
                self.write_one(session_id)
                continue
            row = self.rows.get(session_id)
            assert row, "Every timer has a row."
            is_idle = self._idle_at(row) <= now_ms
            wakes_at = row.wakes_at
            if wakes_at and (is_idle or wakes_at <= now_ms):
                session = self._restore(session_id, engine, row)
                events += pass_time(session, now_ms)
                self._announced_until_ms[session_id], wakes_at = now_ms, session.row.wakes_at
            if is_idle:
                self.rows.discard(session_id)
                self._recent.pop(session_id, None)
                self._announced_until_ms.pop(session_id, None)
                self.placeholders.discard(session_id)
                evicted.append(session_id)
            else:
                self._reschedule(session_id, row, wakes_at)
        return events, evicted

    def _reschedule(self, session_id: str, row: Row, wakes_at: int) -> None:
        idle_at = self._idle_at(row)
        self._schedule.schedule_at(session_id, wakes_at if 0 < wakes_at < idle_at else idle_at)

    def _idle_at(self, row: Row) -> int:
        return row.arrival + (self._max_age_ms if row.revision else 0)

"""Rows by session, with the timer that announces decay and evicts idle rows."""

from collections import OrderedDict
from collections.abc import Iterator
from itertools import islice

from sentiment_engine import Engine
from sentiment_streams.records import Event, Record
from sentiment_streams.sessions.row import Origin, Row, Stamp, decode_row, encode_row, read_stamp
from sentiment_streams.sessions.schedule import Schedule
from sentiment_streams.sessions.step import Outcome, pass_time, step

# A tick handles no more, so that a crowd of sessions due at once never holds up messages.
_MOST_PER_TICK = 500


class Table:
    """Rows are kept as bytes, a fifth the size of objects and unseen by the garbage collector.

    Only the few that changed last are still objects, so that a busy session is not decoded for
    each of its messages.
    """

    def __init__(self, max_age_ms: int, most_unpacked: int = 1) -> None:
        self._max_age_ms = max_age_ms
        self._most_unpacked = most_unpacked
        self._rows: dict[str, Row | bytes] = {}
        self._unpacked: OrderedDict[str, None] = OrderedDict()
        self._announced_until: dict[str, int] = {}
        self._schedule = Schedule()

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._rows

    def get(self, session_id: str) -> Row | None:
        row = self._rows.get(session_id)
        return decode_row(row) if isinstance(row, bytes) else row

    def stamp(self, session_id: str) -> Stamp | None:
        row = self._rows.get(session_id)
        return row.stamp if isinstance(row, Row) else read_stamp(row)

    def recent(self, limit: int) -> list[str]:
        return list(islice(reversed(self._rows), limit))

    def apply(self, engine: Engine, record: Record, origin: Origin) -> Outcome | None:
        session_id = record.session_id
        announced_until = self._announced_until.get(session_id, 0)
        outcome = step(engine, self.get(session_id), record, origin, announced_until)
        if outcome is not None:
            self._put(session_id, outcome.row, outcome.row.stamp)
            self._unpacked[session_id] = None
            if len(self._unpacked) > self._most_unpacked:
                self.packed(next(iter(self._unpacked)))
            if announced_until:
                outcome.events = _later_than(announced_until, outcome.events)
        return outcome

    def restore(self, session_id: str, data: bytes | None) -> bool:
        """Take a row from the changelog, unless ours is later. Says whether ours is.

        A worker that wakes from a long pause can write old rows after its successor's new ones.
        """
        stamp, ours = read_stamp(data), self.stamp(session_id)
        if not (data and stamp):  # A tombstone is for Kafka: every table evicts by itself.
            return ours is not None
        if ours is None or stamp[:2] > ours[:2]:
            self._put(session_id, data, stamp)
        return ours is not None and stamp[:2] < ours[:2]

    def packed(self, session_id: str) -> bytes:
        row = self._rows[session_id]
        if isinstance(row, Row):
            row = self._rows[session_id] = encode_row(row)
            del self._unpacked[session_id]
        return row

    def is_live(self, session_id: str, now: int) -> bool:
        stamp = self.stamp(session_id)
        return stamp is not None and now < stamp.arrival + self._max_age_ms

    def is_due(self, now: int) -> bool:
        return self._schedule.is_due(now)

    def tick(self, now: int, engine: Engine | None = None) -> tuple[list[Event], list[str]]:
        """Returns the events that have come due, given an engine, and the sessions evicted."""
        events: list[Event] = []
        evicted: list[str] = []
        for session_id in self._schedule.pop_due(now, _MOST_PER_TICK):
            stamp = self.stamp(session_id)
            assert stamp is not None
            idle_at = stamp.arrival + self._max_age_ms
            wakes_at = stamp.wakes_at if engine else 0
            if engine and wakes_at and min(wakes_at, idle_at) <= now:
                wakes_at = self._announce(engine, session_id, now, events)
            if idle_at <= now:
                self._evict(session_id)
                evicted.append(session_id)
            else:
                self._schedule.ring_by(session_id, min(wakes_at or idle_at, idle_at))
        return events, evicted

    def _announce(self, engine: Engine, session_id: str, now: int, events: list[Event]) -> int:
        row = self.get(session_id)
        assert row is not None
        row, due_events = pass_time(engine, session_id, row, now)
        events += _later_than(self._announced_until.get(session_id, 0), due_events)
        self._announced_until[session_id] = now
        return row.wakes_at

    def _put(self, session_id: str, row: Row | bytes, stamp: Stamp) -> None:
        self._evict(session_id)  # Which also moves the session to the end, for `recent`.
        self._rows[session_id] = row
        idle_at = stamp.arrival + self._max_age_ms
        self._schedule.ring_by(session_id, min(stamp.wakes_at or idle_at, idle_at))

    def _evict(self, session_id: str) -> None:
        self._rows.pop(session_id, None)
        self._unpacked.pop(session_id, None)
        self._announced_until.pop(session_id, None)


def _later_than(time: int, events: list[Event]) -> list[Event]:
    """Leave out the events that a timer has sent already."""
    return [event for event in events if not 0 < (event.trigger.silence_at or 0) <= time]

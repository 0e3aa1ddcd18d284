"""Sorts fetched records into those to apply here, those to forward, and dead letters."""

from collections.abc import Iterable

from sentiment_streams.errors import NoRoom, Refused
from sentiment_streams.kafka import wire
from sentiment_streams.kafka.wire import Fetched
from sentiment_streams.records import Record, TimedRecord, parse_record
from sentiment_streams.sessions.row import Origin
from sentiment_streams.worker.outbox import Outbox
from sentiment_streams.worker.table import WindowTable


class Router:
    def __init__(self, table: WindowTable, outbox: Outbox, max_sessions: int) -> None:
        self._table = table
        self._outbox = outbox
        self._max_sessions = max_sessions

    def at_home(self, records: Iterable[Fetched]) -> list[tuple[Fetched, Record, Origin]]:
        """The valid records that are in their session's partition. The others are sent on."""
        routed = []
        for fetched in records:
            try:
                origin = wire.origin_of(fetched)
                record = parse_record(fetched.value or b"", fetched.key)
            except Refused as refused:
                self._outbox.dead_letter(fetched, refused)
                continue
            partition = self._table.owned.get(fetched.partition)
            session_id = record.session_id
            if partition and (
                session_id in partition.sessions
                or self._table.home_of(session_id) == fetched.partition
            ):
                routed.append((fetched, record, origin))
            else:
                self._outbox.forward(fetched, origin, session_id, self._table.home_of(session_id))
        return routed

    def has_room_for(self, count: int) -> bool:
        return self._table.session_count() + count <= self._max_sessions

    def admits(self, fetched: Fetched, record: Record) -> bool:
        """Whether there is room for the record's session. If not, it is a dead letter."""
        sessions, session_id = self._table.owned[fetched.partition].sessions, record.session_id
        is_counted = session_id in sessions and session_id not in sessions.placeholders
        if is_counted or not isinstance(record, TimedRecord) or self.has_room_for(1):
            return True
        self._outbox.dead_letter(fetched, NoRoom(self._max_sessions))
        return False

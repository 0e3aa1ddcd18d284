"""Faust's table of rows by session. The agent changes it, and Faust's recovery restores it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import faust
from faust.types import TP, EventT

from sentiment_streams.kafka import wire
from sentiment_streams.kafka.library_logs import FAUST_LOG
from sentiment_streams.kafka.outage import RestartNeeded
from sentiment_streams.sessions.live_sessions import LiveSessions, PackedRows
from sentiment_streams.sessions.row import NewerFormat, Row, StoredRow

_MOST_OPEN = 10_000
"""How many sessions a worker keeps decoded."""


@dataclass
class ChangelogBatch:
    """What one poll brought from one partition of the changelog. It is one event to Faust."""

    start: int
    records: list[wire.Fetched] = field(repr=False)


class Partition:
    """The sessions of one partition, and how much of its changelog we have read or written.

    Each of our writes should begin where the last ended. If not, a former owner has woken from a
    pause and written old rows. Compaction keeps whichever row came last, so recovery reads what
    that owner wrote, and we write our newer rows again.
    """

    def __init__(self, sessions: LiveSessions) -> None:
        self.sessions = sessions
        self.known_until = 0
        """The changelog offset before which every record is ours, or has been restored."""
        self.changelog_end = 0
        self.stale_rows: set[str] = set()
        """Sessions whose last row in the changelog is not their latest."""
        self._written_until = 0

    @property
    def is_behind(self) -> bool:
        return self.known_until < self.changelog_end

    def note_write(self, start: int, end: int) -> None:
        if start < self._written_until:
            raise RestartNeeded("The changelog was recreated.")
        if start <= self.known_until:
            self.known_until = max(self.known_until, end)
        self._written_until = end
        self.changelog_end = max(self.changelog_end, end)

    def note_extent(self, start: int, end: int) -> None:
        """Take the broker's word for where the changelog begins and ends."""
        if end < self.known_until:
            raise RestartNeeded("The changelog was recreated.")
        self.known_until, self.changelog_end = max(self.known_until, start), end


class WindowTable(faust.Table[str, StoredRow]):
    logger = FAUST_LOG

    def __init__(
        self,
        app: faust.App,
        changelog: faust.TopicT,
        *,
        partition_count: int,
        max_age_ms: int,
        on_forgotten: Callable[[Iterable[str]], None],
        on_failure: Callable[[Exception], None],
        before_restoring: Callable[[], None],
    ) -> None:
        super().__init__(app, name="windows", changelog_topic=changelog, recovery_buffer_size=1)
        self.owned: dict[int, Partition] = {}
        self.partition_count = partition_count
        self._max_age_ms = max_age_ms
        self._on_forgotten = on_forgotten
        self._on_failure = on_failure
        self._before_restoring = before_restoring
        self._changes: list[wire.Outgoing] = []

    def home_of(self, session_id: str) -> int:
        return wire.home_partition(session_id.encode(), self.partition_count)

    def session_count(self) -> int:
        return sum([each.sessions.count() for each in self.owned.values()])

    def rewrite_stale_rows(self, partition: Partition, watermark_ms: int) -> None:
        for session_id in partition.stale_rows:
            partition.sessions.write_one(session_id)
            if partition.sessions.is_live(session_id, watermark_ms):
                self[session_id] = self[session_id]
        partition.stale_rows = set()

    def on_key_set(self, key: str, value: StoredRow) -> None:
        """Faust would send each change by itself, and before the events that it caused."""
        self._changes.append(wire.Outgoing(key.encode(), value.data))

    def on_key_del(self, key: str) -> None:
        # Compaction merges old segments into new ones, so retention alone would never reach it.
        self._changes.append(wire.Outgoing(key.encode(), None))

    def take_changes(self) -> list[wire.Outgoing]:
        """The rows and tombstones that have yet to go to the changelog.

        Call this after working on a partition, and before working on another.
        """
        changes, self._changes = self._changes, []
        return changes

    async def on_rebalance(self, assigned: set[TP], *_: Any, **__: Any) -> None:
        topic, before = self.changelog_topic.get_topic_name(), dict(self.owned)
        self.owned = {
            number: before.pop(number, Partition(LiveSessions(PackedRows(self), self._max_age_ms)))
            for assigned_topic, number in assigned
            if assigned_topic == topic
        }
        for partition in self.owned.values():
            partition.sessions.most_open = _MOST_OPEN // len(self.owned)
        for lost in before.values():
            self._on_forgotten(lost.sessions)
            for session_id in lost.sessions:
                self.data.pop(session_id, None)

    def persisted_offset(self, tp: TP) -> int:
        """Saves reading back a partition that stayed with us through a rebalance."""
        partition = self.owned.get(tp.partition)
        return (partition.known_until if partition else 0) - 1

    def apply_changelog_batch(self, batch: Iterable[EventT[Any]]) -> None:
        self._before_restoring()
        for event in batch:
            polled, partition = event.value, self.owned.get(event.message.partition)
            assert isinstance(polled, ChangelogBatch)
            if partition and polled.start <= partition.known_until:
                try:
                    self._restore(partition, polled.records)
                except NewerFormat as error:  # Faust would log it and go on.
                    self._on_failure(error)

    def _restore(self, partition: Partition, records: list[wire.Fetched]) -> None:
        for record in records:
            session_id = wire.session_of(record) if record.offset >= partition.known_until else None
            # A row in any other partition dates from before the changelog was resized.
            if session_id and (
                session_id in partition.sessions or self.home_of(session_id) == record.partition
            ):
                self._keep_later(partition, session_id, record.value)
        partition.known_until = max(partition.known_until, records[-1].offset + 1)

    def _keep_later(self, partition: Partition, session_id: str, data: bytes | None) -> None:
        """A worker that wakes from a long pause can write old rows after its successor's."""
        row = Row.read(data)
        theirs = StoredRow(row.born, row.revision, data) if row and data else None
        ours = self.data.get(session_id) if session_id in partition.sessions else None
        # A tombstone only tells Kafka to compact. Each table evicts by its own timer.
        if row and theirs and theirs.is_later_than(ours):
            self.data[session_id] = theirs
            partition.sessions.start_timer(session_id, row)
        if ours and ours.is_later_than(theirs):
            partition.stale_rows.add(session_id)
        else:
            partition.stale_rows.discard(session_id)

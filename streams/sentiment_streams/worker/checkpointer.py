"""Decides when the changed rows are written, and with them the offsets that may be committed."""

import time

from sentiment_streams.kafka.wire import HEARTBEAT_SECONDS
from sentiment_streams.worker.checkpoints import Checkpoint
from sentiment_streams.worker.outbox import Outbox
from sentiment_streams.worker.polls import Fetch
from sentiment_streams.worker.table import WindowTable
from sentiment_streams.worker.writer import Writer

LONGEST_WAIT_SECONDS = 1.0
"""Under a backlog rows wait this long, so that a busy session costs one row for many records."""


class Checkpointer:
    """A partition's offset reaches the writer only together with all of its changed rows."""

    def __init__(self, table: WindowTable, outbox: Outbox, writer: Writer) -> None:
        self._table = table
        self._outbox = outbox
        self._writer = writer
        self._unsaved: dict[int, Checkpoint] = {}
        self._saved_at = 0.0
        self._last_beat: tuple[int, float] | None = None

    def note(self, fetch: Fetch) -> None:
        """Call this once the fetch's records have been applied."""
        now = time.monotonic()
        self._unsaved.update({number: fetch.checkpoints[number] for number in fetch.records})
        if fetch.is_full and now - self._saved_at < LONGEST_WAIT_SECONDS:
            return
        if (beat := (fetch.epoch, now // HEARTBEAT_SECONDS)) != self._last_beat:
            self._last_beat = beat
            for number in self._table.owned:
                self._outbox.heartbeat(number)
            self._unsaved |= fetch.checkpoints  # Other workers' timers wait for idle partitions.
        self.save()

    def save(self) -> None:
        """Hand every changed row to the writer, and the offsets that those rows have reached."""
        unsaved, self._unsaved, self._saved_at = self._unsaved, {}, time.monotonic()
        for number, checkpoint in unsaved.items():
            changelog_end = 0
            if partition := self._table.owned.get(number):
                partition.sessions.write()
                self._outbox.rows(number, self._table.take_changes())
                changelog_end = max(1, partition.known_until)
            self._writer.output.checkpoints[number] = checkpoint._replace(
                changelog_end=changelog_end, changelog_partitions=self._table.partition_count
            )
        self._writer.wake()

"""A worker's share of the window table, and what it knows of that share's changelog."""

from collections import deque

from sentiment_streams.kafka.outage import StartAfresh
from sentiment_streams.kafka.wire import Fetched, session_of
from sentiment_streams.sessions.table import Table


class Partition:
    """Each of our writes should begin where the last ended. If not, someone else has written.

    That is a former owner waking from a pause. Compaction keeps whichever row came last, so we read
    what it wrote, and write our later rows again.
    """

    def __init__(self, max_age_ms: int) -> None:
        self.table = Table(max_age_ms)
        self.clock = 0
        """Every record that arrived before this time has been handled."""
        self.last_arrival = 0
        self.known_until = 0
        """The changelog offset before which every record is ours, read, or in `unread`."""
        self.unread: deque[tuple[int, int]] = deque()
        self.spoilt: set[str] = set()
        """Sessions whose last row in the changelog is not their latest."""
        self._written_until = 0

    def restore(self, record: Fetched) -> None:
        if session_id := session_of(record):
            if self.table.restore(session_id, record.value):
                self.spoilt.add(session_id)
            elif record.offset >= self.known_until:
                self.spoilt.discard(session_id)
        self.known_until = max(self.known_until, record.offset + 1)

    def note_write(self, start: int, end: int) -> None:
        if start < self._written_until:
            raise StartAfresh("The changelog was recreated.")
        self.note_end(max(start, self.known_until))
        self.known_until = max(self.known_until, end)
        self._written_until = end

    def note_end(self, end: int) -> None:
        if end < self.known_until:
            raise StartAfresh("The changelog was recreated.")
        if end > self.known_until:
            self.unread.append((self.known_until, end))
            self.known_until = end

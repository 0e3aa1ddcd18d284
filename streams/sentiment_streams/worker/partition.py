"""A worker's share of the sessions, and what it knows of that share's changelog."""

from sentiment_streams.kafka.outage import StartAfresh
from sentiment_streams.sessions.live_sessions import LiveSessions
from sentiment_streams.sessions.row import StoredRow


class Partition:
    """Each of our writes should begin where the last ended. If not, someone else has written.

    That is a former owner waking from a pause. Compaction keeps whichever row came last, so
    recovery reads what it wrote, and we write our later rows again.
    """

    def __init__(self, sessions: LiveSessions) -> None:
        self.sessions = sessions
        self.clock_ms = 0
        """Every record that arrived before this time has been handled. It can go back."""
        self.last_arrival_ms = 0
        """The greatest so far."""
        self.known_until = 0
        """The changelog offset before which every record is ours, or has been restored."""
        self.changelog_end = 0
        self.spoilt: set[str] = set()
        """Sessions whose last row in the changelog is not their latest."""
        self.moved: dict[str, StoredRow] = {}
        """Rows that belong in another partition, now that the topics have more of them."""
        self._written_until = 0

    @property
    def is_behind(self) -> bool:
        return self.known_until < self.changelog_end

    def note_write(self, start: int, end: int) -> None:
        if start < self._written_until:
            raise StartAfresh("The changelog was recreated.")
        if start <= self.known_until:
            self.known_until = max(self.known_until, end)
        self._written_until = end
        self.changelog_end = max(self.changelog_end, end)

    def note_extent(self, start: int, end: int) -> None:
        """Take the broker's word for where the changelog begins and ends."""
        if end < self.known_until:
            raise StartAfresh("The changelog was recreated.")
        self.known_until, self.changelog_end = max(self.known_until, start), end

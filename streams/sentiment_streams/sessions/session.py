"""A session as `step` works on it."""

from msgspec.structs import replace

from sentiment_engine import Engine
from sentiment_engine.repeats import digest
from sentiment_streams.sessions.row import Row


class Session:
    """A row with its window restored, which `step` changes in place."""

    __slots__ = ("announced_until_ms", "engine", "id", "id_digest", "row", "window")

    def __init__(self, session_id: str, engine: Engine, saved: Row | None = None) -> None:
        """This takes `saved` over, and leaves it without its window."""
        self.id, self.id_digest, self.engine = session_id, digest(session_id), engine
        self.row = saved or Row()
        self.window = engine.window(self.row.window)
        self.row.window = None
        self.announced_until_ms = 0
        """How far a timer has sent this row's events. With a wrong clock, that is past a record."""

    def to_row(self) -> Row:
        """It shares fields with the session, so pack it or store it before the next step."""
        return replace(self.row, window=self.window.snapshot())

"""All that is kept of a session: its window, and what it has seen and announced. No words.

Every time in a row is in Unix milliseconds.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from sentiment_engine import Style

ROW_VERSION = 1


class NewerFormat(Exception):
    def __init__(self) -> None:
        super().__init__("A newer release has written to the window table. Upgrade this one.")


class Origin(NamedTuple):
    """Where a record first landed, and when."""

    partition: int
    offset: int
    arrival: int


@dataclass(kw_only=True)
class Row:
    version: int = ROW_VERSION
    born: int
    """When the first record arrived. A session that expired starts again with a new row."""
    revision: int = 0
    """How many records have been applied."""
    arrival: int = 0
    """When the latest record that reached the window arrived."""
    wakes_at: int = 0
    """When the timer may announce the first of `due`, or 0 if there is none."""
    due: list[int] = field(default_factory=list)
    """The event times at which silence alone changes the reading enough to announce it."""
    seen: dict[str, list[int]] = field(default_factory=dict)
    """For each partition of origin, the offset and arrival of the last record applied."""
    ids: str = ""
    """Digests of the latest message ids, newest first."""
    style: Style = "neutral"
    """The style last announced."""
    announced: list[Any] | None = None
    """The emotion and dimensions last announced."""
    window: dict[str, Any] | None = None

    def has_seen(self, origin: Origin) -> bool:
        last = self.seen.get(str(origin.partition))
        # A recreated topic counts its offsets from zero again, but its records arrive later.
        return last is not None and origin.offset <= last[0] and origin.arrival <= last[1]

    def pack(self) -> "StoredRow":
        # orjson leaves up to twice the length allocated, and these bytes are kept for hours.
        return self._beside(bytes(memoryview(orjson.dumps(self))))

    def _beside(self, data: bytes) -> "StoredRow":
        return StoredRow(self.born, self.revision, self.arrival, self.wakes_at, data)


class StoredRow(NamedTuple):
    """A row as tables hold it: bytes, a fifth the size of objects, beside what timers look at."""

    born: int
    revision: int
    arrival: int
    wakes_at: int
    data: bytes

    @staticmethod
    def read(data: bytes | None) -> "StoredRow | None":
        """A value from the changelog, or `None` if it is no row."""
        try:
            return _decode(data)._beside(data) if data else None
        except (ValueError, TypeError, LookupError):
            return None

    def unpack(self) -> Row:
        return _decode(self.data)

    def is_later_than(self, other: "StoredRow | None") -> bool:
        return other is None or (self.born, self.revision) > (other.born, other.revision)


def _decode(data: bytes) -> Row:
    fields = orjson.loads(data)
    if fields["version"] > ROW_VERSION:
        raise NewerFormat
    return Row(**fields)

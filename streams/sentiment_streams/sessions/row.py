"""All that is kept of a session: its window, and what it has seen and announced. No words.

Every time in a row is in Unix milliseconds.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from sentiment_engine import DIMENSION_OF_MOOD, FrustrationCause, StrategyMood, Style
from sentiment_streams.sessions.holdout import Trial

ROW_VERSION = 2


class NewerFormat(Exception):
    def __init__(self) -> None:
        super().__init__("A newer release has written to the window table. Upgrade this one.")


class Origin(NamedTuple):
    """Where a record first landed, when, and in which trace."""

    partition: int
    offset: int
    arrival: int
    traceparent: str | None = None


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
    labels: dict[str, str] = field(default_factory=dict)
    """Those of the latest message that had any."""
    style: Style = "neutral"
    mood: StrategyMood | None = None
    cause: FrustrationCause | None = None
    """The style, mood and cause last announced."""
    lapses_at: int | None = None
    """When silence will end that mood."""
    announced: list[Any] | None = None
    """The emotion and dimensions last announced."""
    window: dict[str, Any] | None = None
    trial: Trial | None = None
    """Only while there is a holdout."""

    def has_seen(self, origin: Origin) -> bool:
        last = self.seen.get(str(origin.partition))
        # A recreated topic counts its offsets from zero again, but its records arrive later.
        return last is not None and origin.offset <= last[0] and origin.arrival <= last[1]

    def came_after(self, origin: Origin) -> bool:
        """Whether the session began later, in a partition whose offsets cannot be compared."""
        return origin.arrival < self.born and str(origin.partition) not in self.seen

    def pack(self) -> "StoredRow":
        # orjson leaves up to twice the length allocated, and these bytes are kept for hours.
        return self._beside(bytes(memoryview(orjson.dumps(self))))

    def _beside(self, data: bytes) -> "StoredRow":
        times = self.arrival, self.wakes_at, self.lapses_at
        return StoredRow(self.born, self.revision, *times, self.mood, self.labels or None, data)


class StoredRow(NamedTuple):
    """A row as tables hold it: bytes, a fifth the size of objects, beside what is looked up."""

    born: int
    revision: int
    arrival: int
    wakes_at: int
    lapses_at: int | None
    mood: StrategyMood | None
    labels: dict[str, str] | None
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

    def mood_at(self, now_ms: int) -> StrategyMood | None:
        return self.mood if self.lapses_at is None or now_ms < self.lapses_at else None

    def is_later_than(self, other: "StoredRow | None") -> bool:
        return other is None or (self.born, self.revision) > (other.born, other.revision)


def _decode(data: bytes) -> Row:
    fields = orjson.loads(data)
    if fields["version"] > ROW_VERSION:
        raise NewerFormat
    return Row(**(_from_version_1(fields) if fields["version"] == 1 else fields))


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It named the rule behind its style, and no mood."""
    moods: dict[str | None, str] = {
        dimension: mood for mood, dimension in DIMENSION_OF_MOOD.items()
    }
    rule = fields["window"]["rule"] if fields["style"] != "neutral" else None
    return fields | {"version": ROW_VERSION, "mood": moods.get(rule)}

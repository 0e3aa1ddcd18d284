"""All that is kept of a session: its window, and what it has seen and announced. No words.

Every time in a row is in Unix milliseconds.
"""

from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import msgspec
from msgspec import Struct, field

from sentiment_engine import DIMENSION_OF_MOOD, Cause, StrategyMood, Style
from sentiment_engine.repeats import digest
from sentiment_streams.records import encode_json
from sentiment_streams.sessions.alerts import Episode
from sentiment_streams.sessions.holdout import Trial

ROW_VERSION = 3


class NewerFormat(Exception):
    def __init__(self) -> None:
        super().__init__("A newer release has written to the window table. Upgrade this one.")


class SourcePlace(Struct, frozen=True, gc=False):
    """Where a record lies in another system's topic."""

    topic: str
    partition: int
    epoch: int
    """Greater once the topic has been recreated. It is 0 after an operator has set the offsets."""
    offset: int


class Origin(Struct, frozen=True, gc=False):
    """Where a record first landed, when, and in which trace."""

    partition: int
    offset: int
    arrival: int
    traceparent: str | None = None
    source: SourcePlace | None = None
    """If the record is a worker's copy, the place of its original."""

    def precedes(self, landing: Sequence[int] | None) -> bool:
        """Whether this record landed before another, which is given as a partition and a time.

        Within one partition, records are read in their true order whatever the clock says.
        """
        return landing is not None and landing[0] != self.partition and self.arrival < landing[1]


class Row(Struct, kw_only=True, omit_defaults=True, tag_field="version", tag=ROW_VERSION):
    """Its JSON names its version, and leaves out the fields that have their default."""

    born: int = 0
    """When the first record arrived. A session that expired starts again with a new row."""
    revision: int = 0
    """How many records have been applied.

    A row at 0 is a placeholder, left by a reset or verdict that found no session. It lasts only
    until every older record has been read, so that none of them can undo the reset.
    """
    arrival: int = 0
    """When the latest record that reached the window arrived."""
    wakes_at: int = 0
    """When the timer may announce the first of `due`, or 0 if there is none."""
    due: list[int] = []
    """The event times at which silence alone changes the reading enough to announce it."""
    seen: dict[str, list[int]] = {}
    """For each partition of origin, the offset and arrival of the last record applied."""
    sources: dict[str, list[int]] = {}
    """For each partition of a source, the epoch and offset of the last record applied."""
    last_turn: list[int] | None = None
    """The partition and arrival of the newest record that set the mood."""
    last_source_turn: list[Any] | None = None
    """Of the person's newest turn from a source: a digest of its partition there, and its time."""
    last_reset: list[int] | None = None
    """The partition and arrival of the newest reset."""
    ids: str = ""
    """Digests of the latest message ids, newest first."""
    labels: dict[str, str] = {}
    """Those of the latest message that had any."""
    style: Style = field(default_factory=lambda: "neutral")  # So that it is always written.
    mood: StrategyMood | None = None
    cause: Cause | None = None
    setbacks: int = 0
    """The style, mood, cause and run of setbacks last announced."""
    lapses_at: int | None = None
    """When silence will end that mood."""
    announced: list[Any] | None = None
    """The emotion and dimensions last announced."""
    window: dict[str, Any] | None = None
    trial: Trial | None = None
    """Only while there is a holdout."""
    episode: Episode | None = None
    """Only while an alert has been raised, or frustration is high."""
    alerted: dict[str, tuple[int, list[str]]] = {}
    """The revision and the reasons of each message that raised alerts, by its digest in `ids`."""

    @staticmethod
    def read(data: bytes | None) -> "Row | None":
        """A value from the changelog, or `None` if it is no row."""
        try:
            return _decode(data) if data else None
        except (ValueError, TypeError, LookupError):
            return None

    def has_seen(self, origin: Origin) -> bool:
        if origin.source:
            key, position = self._in_source(origin.source, origin.partition)
            return key in self.sources and position <= self.sources[key]
        last = self.seen.get(str(origin.partition))
        # A recreated topic counts its offsets from zero again, but its records arrive later.
        return last is not None and origin.offset <= last[0] and origin.arrival <= last[1]

    def note_seen(self, origin: Origin) -> None:
        # Brokers' clocks differ, so only the greatest arrival so far is safe to compare with.
        partition, latest = str(origin.partition), origin.arrival
        if (last := self.seen.get(partition)) and last[1] > latest:
            latest = last[1]
        self.seen[partition] = [origin.offset, latest]
        if origin.source:
            key, position = self._in_source(origin.source, origin.partition)
            self.sources[key] = position

    def _in_source(self, source: SourcePlace, landed_in: int) -> tuple[str, list[int]]:
        # After the changelog has grown, copies in the new home can overtake those in the old.
        key = _source_key(source.topic, source.partition, landed_in)
        return key, [source.epoch or self.sources.get(key, [0])[0], source.offset]

    def has_newer_source_turn(self, source: SourcePlace | None, time: int) -> bool:
        """A source's partitions are copied in any order, so the turns' own times must decide."""
        if not (source and self.last_source_turn):
            return False
        partition, latest = self.last_source_turn
        return bool(time < latest and partition != _source_key(source.topic, source.partition))

    def note_turn(self, origin: Origin, time: int) -> None:
        self.last_turn = [origin.partition, origin.arrival]
        if source := origin.source:
            self.last_source_turn = [_source_key(source.topic, source.partition), time]

    def has_newer_than(self, origin: Origin) -> bool:
        return any(origin.precedes((int(number), last[1])) for number, last in self.seen.items())

    def pack(self) -> "StoredRow":
        return StoredRow(self.born, self.revision, encode_json(self))


class StoredRow(Struct, frozen=True, gc=False):
    """A row as tables hold it: JSON bytes, which are small, and what orders two rows."""

    born: int
    revision: int
    data: bytes

    def unpack(self) -> Row:
        return _decode(self.data)

    def is_later_than(self, other: "StoredRow | None") -> bool:
        return other is None or (self.born, self.revision) > (other.born, other.revision)


@lru_cache(maxsize=4096)
def _source_key(*place: str | int) -> str:
    return digest(" ".join(map(str, place)))


def _decode(data: bytes) -> Row:
    fields = msgspec.json.decode(data)
    if fields["version"] > ROW_VERSION:
        raise NewerFormat
    if fields["version"] == 1:
        fields = _from_version_1(fields)
    if fields["version"] == 2:
        fields = _from_version_2(fields)
    del fields["version"]
    return Row(**fields)


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 named the rule behind its style, and had no mood."""
    moods: dict[str | None, str] = {
        dimension: mood for mood, dimension in DIMENSION_OF_MOOD.items()
    }
    rule = fields["window"]["rule"] if fields["style"] != "neutral" else None
    return fields | {"version": 2, "mood": moods.get(rule)}


def _from_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 2 did not note which record set the mood, so the newest of any kind stands in.

    Nor did its holdout count setbacks.
    """
    landings = ([int(partition), last[1]] for partition, last in fields["seen"].items())
    last_turn = max(landings, key=itemgetter(1), default=None)
    trial = fields.get("trial") and fields["trial"] | {"setback_turns": 0, "setbacks": 0}
    return fields | {"version": 3, "last_turn": last_turn, "trial": trial}

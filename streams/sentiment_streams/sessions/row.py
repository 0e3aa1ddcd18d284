"""All that is kept of a session: its window, and what it has seen and announced. No words."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from sentiment_engine import Style

ROW_VERSION = 1

_VERSION = re.compile(rb'{"version":(\d{1,9})')
_HEAD = re.compile(
    rb'{"version":%d,"born":(\d+),"revision":(\d+),"arrival":(\d+),"wakes_at":(\d+),' % ROW_VERSION
)


class NewerFormat(Exception):
    def __init__(self) -> None:
        super().__init__("A newer release has written to the window table. Upgrade this one.")


class Origin(NamedTuple):
    """Where a record first landed, and when."""

    partition: int
    offset: int
    arrival: int


class Stamp(NamedTuple):
    """The first fields of a row. Of two rows of a session, the greater stamp is the later."""

    born: int
    revision: int
    arrival: int
    wakes_at: int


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

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.born, self.revision, self.arrival, self.wakes_at)

    def has_seen(self, origin: Origin) -> bool:
        last = self.seen.get(str(origin.partition))
        # A recreated topic counts its offsets from zero again, but its records arrive later.
        return last is not None and origin.offset <= last[0] and origin.arrival <= last[1]


def encode_row(row: Row) -> bytes:
    # orjson leaves up to twice the length allocated, and these bytes are kept for hours.
    return bytes(memoryview(orjson.dumps(row)))


def decode_row(data: bytes) -> Row:
    return Row(**orjson.loads(data))


def read_stamp(data: bytes | None) -> Stamp | None:
    """Read only the head of a row, which is all that recovery needs. `None` if it is no row."""
    if data is None:
        return None
    if head := _HEAD.match(data):
        return Stamp._make(map(int, head.groups()))
    if (version := _VERSION.match(data)) and int(version[1]) > ROW_VERSION:
        raise NewerFormat
    return None

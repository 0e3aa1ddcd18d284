"""What workers and bridges agree on beyond the records: placement, headers and heartbeats."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, Protocol

import msgspec
from aiokafka.partitioner import murmur2
from msgspec import Struct

from sentiment_engine import Config, Engine
from sentiment_engine.repeats import digest
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_RECORD_BYTES
from sentiment_streams.records import decode_json, parse, parse_traceparent
from sentiment_streams.sessions.row import Origin, SourcePlace
from sentiment_streams.settings import Settings

Header = tuple[str, bytes]

ORIGIN = "sentiment-origin"
"""On a forwarded record: `partition:offset:arrival` of where it first landed."""
SOURCE = "sentiment-source"
"""On the copy of a source's record: `topic:partition:epoch:offset` of the original."""
AWAITED = "sentiment-awaited"
"""A bridge is waiting for the row as of this very record, before any later one is applied."""
BAD_HEADER = "sentiment-bad-header"
"""Stands in for the headers of a record that had one whose name is not UTF-8."""
TRACEPARENT = "traceparent"

HEARTBEAT_KEY = b"\xff"
"""Not UTF-8, so no session can have it."""
HEARTBEAT_SECONDS = 2

VERDICTS_ERASED_KEY = b"verdicts erased"
"""In the patterns topic, a record whose time says when. No pattern's name has a space."""
CALIBRATION_KEY = b"new calibration"
SEGMENT_END_KEY = b"segment end"
"""An empty record that follows a change. Kafka never compacts the newest segment of a log."""

PATTERN_DELAY_MS = 500
"""How long after it is written a change of patterns applies, so that every worker hears in time."""

_SOURCE_PLACE = re.compile(rb"([\w.-]{1,249}):(\d{1,10}):(\d{1,18}):(\d{1,18})")
_LONGEST_DEAD_KEY = 1024


class Fetched(Protocol):
    """What we use of aiokafka's `ConsumerRecord`, which comes without types."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    serialized_key_size: int
    serialized_value_size: int
    headers: Sequence[tuple[str, bytes | None]]


class Outgoing(Struct, frozen=True, gc=False):
    key: bytes | None
    value: bytes | None
    headers: tuple[Header, ...] = ()
    timestamp: int | None = None


@dataclass(slots=True)
class Heartbeat:
    """What a worker writes to each changelog partition that it owns."""

    settings: str
    """Equal in two processes if they read the same row alike."""
    uncalibrated: str | None = None
    """The same without their calibration files, which an entry in the patterns topic replaces."""
    version: Literal[1] = 1


@lru_cache(maxsize=8192)  # aiokafka's hash is pure Python.
def home_partition(key: bytes, partitions: int) -> int:
    """Where a session's row is, among the changelog's partitions. Java and kafkajs hash alike."""
    return int(murmur2(key) & 0x7FFFFFFF) % partitions


def trace_headers(traceparent: str | None) -> tuple[Header, ...]:
    return ((TRACEPARENT, traceparent.encode()),) if traceparent else ()


def source_headers(source: SourcePlace | None, traceparent: str | None) -> tuple[Header, ...]:
    if not source:
        return trace_headers(traceparent)
    place = f"{source.topic}:{source.partition}:{source.epoch}:{source.offset}"
    return (SOURCE, place.encode()), *trace_headers(traceparent)


def forwarding_headers(origin: Origin) -> tuple[Header, ...]:
    place = b"%d:%d:%d" % (origin.partition, origin.offset, origin.arrival)
    return (ORIGIN, place), *source_headers(origin.source, origin.traceparent)


def origin_of(record: Fetched) -> Origin:
    if not record.headers:
        return Origin(record.partition, record.offset, record.timestamp)
    headers = dict(record.headers)
    if BAD_HEADER in headers:
        raise Refused("The name of a header is not valid UTF-8.", "bad_header")
    traceparent = traceparent_of(record) if TRACEPARENT in headers else None
    source = _source_place(headers[SOURCE]) if SOURCE in headers else None
    if ORIGIN not in headers:
        return Origin(record.partition, record.offset, record.timestamp, traceparent, source)
    with suppress(ValueError):
        partition, offset, arrival = map(int, (headers[ORIGIN] or b"").split(b":"))
        if 0 <= partition < 2**31 and 0 <= offset < 2**63 and arrival > 0:
            return Origin(partition, offset, min(arrival, record.timestamp), traceparent, source)
    raise Refused(f"The header {ORIGIN} is for workers to set.")


def _source_place(header: bytes | None) -> SourcePlace:
    if not (parts := _SOURCE_PLACE.fullmatch(header or b"")):
        raise Refused(f"The header {SOURCE} is for workers to set.")
    topic, partition, epoch, offset = parts.groups()
    return SourcePlace(topic.decode(), int(partition), int(epoch), int(offset))


def traceparent_of(record: Fetched) -> str | None:
    header = dict(record.headers).get(TRACEPARENT)
    return parse_traceparent(header.decode("latin-1")) if header else None


def dead_letter(
    record: Fetched, refused: Refused, key: bytes | None, value: bytes | None
) -> Outgoing:
    headers = (
        ("reason", refused.reason.encode()),
        ("error", str(refused).encode()),
        ("origin", f"{record.topic}:{record.partition}:{record.offset}".encode()),
        ("arrival", b"%d" % record.timestamp),
    )
    # A record that came compressed may be too large to write out whole.
    return Outgoing(key and key[:_LONGEST_DEAD_KEY], value and value[:MAX_RECORD_BYTES], headers)


def is_awaited(record: Fetched) -> bool:
    return AWAITED in dict(record.headers)


def session_of(record: Fetched) -> str | None:
    """The session that a record's key names, if it names one."""
    try:
        return record.key.decode() if record.key else None
    except UnicodeDecodeError:
        return None


def read_heartbeat(record: Fetched) -> Heartbeat | None:
    try:
        return parse(Heartbeat, decode_json(record.value or b""))
    except Refused:
        return None


def own_heartbeat(settings: Settings, engine: Engine) -> Heartbeat:
    """`engine` is the one that the process started with."""

    def digest_of(config: Config) -> str:
        text = msgspec.json.encode(vars(config), order="sorted").decode()
        return digest(f"{text} {sorted(settings.extractors)}")

    by_hand = settings.engine
    uncalibrated = replace(engine.config, weights=by_hand.weights, thresholds=by_hand.thresholds)
    return Heartbeat(digest_of(engine.config), digest_of(uncalibrated))

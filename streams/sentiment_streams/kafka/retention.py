"""How long a record can really last, worked out from what a cluster says of itself."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

_MINUTE_MS = 60_000
_DAY_MS = 24 * 60 * _MINUTE_MS
_NEVER_MS = 2**62
_KAFKA_DEFAULTS_MS = {
    "retention.ms": 7 * _DAY_MS,
    "segment.ms": 7 * _DAY_MS,
    "file.delete.delay.ms": _MINUTE_MS,
    "max.compaction.lag.ms": _NEVER_MS,
    "delete.retention.ms": _DAY_MS,
}
_USUAL_CHECK_MS = 5 * _MINUTE_MS
_EXPRESS_LEAST_LAG_MS = 7 * _DAY_MS
_REDPANDA_SHORTEST_SEGMENT_MS = 10 * _MINUTE_MS


@dataclass(frozen=True)
class Cluster:
    id: str = ""
    check_interval_ms: int | None = None
    """How often the brokers look for expired segments. Only an administrator may ask."""


@dataclass(frozen=True)
class Lifetime:
    ms: float
    """From when a record is written until it has left the brokers' disks. It can be infinite."""
    doubt: str | None = None
    """Why `ms` is only an estimate."""

    def __str__(self) -> str:
        if self.ms == math.inf:
            return "for ever"
        return f"{'an estimated' if self.doubt else 'up to'} {in_words(self.ms)}"


def lifetime(config: Mapping[str, str], cluster: Cluster) -> Lifetime:
    """Kafka deletes a segment's file a while after it finds that its newest record has expired."""
    doubts = []
    if cluster.id.startswith("redpanda."):
        doubts.append("Redpanda raises segment.ms to its log_segment_ms_min without saying so.")
    if not config:
        doubts.append("Kafka does not describe the topics. This user may lack DescribeConfigs.")

    def ms(key: str) -> float:
        if key not in config:
            doubts.append(f"Kafka does not report {key}.")
        value = int(config.get(key, _KAFKA_DEFAULTS_MS[key]))
        return value if 0 <= value < _NEVER_MS else math.inf

    policy = config.get("cleanup.policy", "delete")
    if "delete" not in policy:
        return Lifetime(math.inf)
    segment_ms = ms("segment.ms")
    if cluster.id.startswith("redpanda."):
        segment_ms = max(segment_ms, _REDPANDA_SHORTEST_SEGMENT_MS)
    lingers_ms = segment_ms + (cluster.check_interval_ms or _USUAL_CHECK_MS)

    # Compaction joins old segments to new ones. Then a row goes only when its tombstone is
    # compacted, and the tombstone, which holds the session's id, goes later still.
    if "compact" in policy:
        compacted_ms = ms("max.compaction.lag.ms")
        if compacted_ms == math.inf:
            doubts.append("Compaction has no deadline, since max.compaction.lag.ms has no limit.")
            compacted_ms = segment_ms
        elif compacted_ms >= _EXPRESS_LEAST_LAG_MS:
            doubts.append("If this is Amazon MSK Express, it compacts no partition under 256 MB.")
        lingers_ms = max(lingers_ms, compacted_ms + ms("delete.retention.ms"))

    total_ms = ms("retention.ms") + lingers_ms + ms("file.delete.delay.ms")
    return Lifetime(total_ms, doubts[0] if doubts else None)


def in_words(ms: float) -> str:
    """Such as `7 d 4 h 6 min`, rounded up to a minute."""
    hours, minutes = divmod(math.ceil(ms / _MINUTE_MS), 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h"), (minutes, "min")]
    return " ".join(f"{count} {unit}" for count, unit in parts if count) or "0 min"

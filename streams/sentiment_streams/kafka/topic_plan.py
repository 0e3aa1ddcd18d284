"""The topics as they should be: their names, and the settings that make them keep and forget."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sentiment_streams.kafka.wire import PATTERN_DELAY_MS
from sentiment_streams.settings import Settings

# With the broker's five-minute check, these keep what `retention.lifetime` adds under 15 minutes.
_LONGEST_SEGMENT_MS = 5 * 60_000
_LONGEST_DELETE_DELAY_MS = 60_000
_BACK_TO_1970_MS = 9 * 10**12


class Topics:
    def __init__(self, settings: Settings) -> None:
        prefix = settings.topic_prefix
        self.messages = f"{prefix}.messages"
        self.state = f"{prefix}.state"
        self.strategy = f"{prefix}.strategy"
        self.alerts = f"{prefix}.alerts"
        self.turns = f"{prefix}.turns"
        self.dead_letters = f"{prefix}.dead-letters"
        self.windows = f"{prefix}.windows"
        """The window table's changelog."""
        self.patterns = f"{prefix}.patterns"
        self.feedback = f"{prefix}.feedback"
        self.workers_group = f"{prefix}.workers"

    @property
    def events(self) -> dict[str, str]:
        """The topic of each kind of event."""
        return {
            "state": self.state,
            "strategy": self.strategy,
            "alert": self.alerts,
            "turn": self.turns,
        }

    def source_group(self, topic: str) -> str:
        return f"{self.workers_group}.{topic}"


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int
    holds: Literal["words", "moods"] | None
    """What it must forget, if anything."""
    required: dict[str, str]
    """Settings without which the service would go wrong."""
    ceilings: dict[str, int] = field(default_factory=dict)
    """Numbers that should be no greater, though a cluster may insist."""
    floors: dict[str, int] = field(default_factory=dict)
    """Numbers that must be no less."""
    preferred: dict[str, str] = field(default_factory=dict)
    """Settings that the service can run without, if a cluster refuses them."""
    compaction_lag_ms: int = 0
    """If the topic is compacted, how long it must keep a record that was superseded."""

    def settings(self) -> dict[str, str]:
        numbers = self.floors | self.ceilings
        required = {key: each for key, each in self.required.items() if key not in self.preferred}
        return required | self.preferred | {key: str(each) for key, each in numbers.items()}

    def faults(self, actual: Mapping[str, str]) -> dict[str, str]:
        """The right value for each setting with which the service cannot run."""
        wrong = {
            key: wanted
            for key, wanted in self.required.items()
            if key in actual and not _meets(wanted, actual[key])
        }
        floors = self.floors
        if "compact" in actual.get("cleanup.policy", ""):
            floors = floors | {"min.compaction.lag.ms": self.compaction_lag_ms}
        return wrong | {
            key: str(floor)
            for key, floor in floors.items()
            if 0 <= int(actual.get(key, -1)) < floor
        }

    def excesses(self, actual: Mapping[str, str]) -> dict[str, str]:
        """The right value for each setting that keeps records too long. -1 is no limit."""
        unmet = {key: each for key, each in self.preferred.items() if actual.get(key, each) != each}
        return unmet | {
            key: str(ceiling)
            for key, ceiling in self.ceilings.items()
            if not 0 <= int(actual.get(key, 0)) <= ceiling
        }

    def create_command(self, servers: str) -> str:
        config = " ".join(f"--config {key}={value}" for key, value in self.settings().items())
        return (
            f"kafka-topics.sh --bootstrap-server {servers} --create --topic {self.name} "
            f"--partitions {self.partitions} {config}"
        )


def plan(settings: Settings, existing: Mapping[str, int], at_least: int = 0) -> list[Topic]:
    """Every topic, with the fewest partitions that it may have.

    The changelog's count decides where each session lives. The other topics that are keyed by
    session need at least as many, and may have any number more.
    """
    names = Topics(settings)
    window_ms = settings.engine.max_age_ms
    others = [existing[n] for n in (names.messages, names.state, names.strategy) if n in existing]
    partitions = existing.get(names.windows) or min(others, default=at_least or settings.partitions)
    partitions = max(partitions, at_least)

    def brief(longest_ms: int) -> int:
        """A delay on the way to deletion, which shrinks with a short window."""
        return min(max(window_ms // 4, 1000), longest_ms)

    # By the broker's clock, or a producer's wrong one would put off expiry.
    expiring = {"cleanup.policy": "delete", "message.timestamp.type": "LogAppendTime"}
    delays = {
        "retention.ms": window_ms,
        "segment.ms": brief(_LONGEST_SEGMENT_MS),
        "file.delete.delay.ms": brief(_LONGEST_DELETE_DELAY_MS),
    }
    changelog = Topic(
        names.windows,
        partitions,
        "moods",
        required={**expiring, "cleanup.policy": "compact,delete", "retention.bytes": "-1"},
        ceilings={
            **delays,
            "segment.bytes": 64 * 2**20,
            # Time for a row's owner to write it again after a frozen worker wrote over it.
            "min.compaction.lag.ms": brief(30_000),
            "max.compaction.lag.ms": brief(_LONGEST_SEGMENT_MS),
            # A tombstone holds a session's id.
            "delete.retention.ms": brief(_LONGEST_SEGMENT_MS),
        },
        floors={"retention.ms": window_ms},  # Any shorter, and a recovery would lose sessions.
    )
    lasting = {**expiring, "retention.ms": "-1", "retention.bytes": "-1"}
    # Compaction erases a removed pattern, once no message that it applied to can be replayed.
    replay_ms = window_ms + 3 * brief(_LONGEST_SEGMENT_MS)
    compacted = {**lasting, "cleanup.policy": "compact,delete"}
    erasing = {
        "min.compaction.lag.ms": str(replay_ms),
        "min.cleanable.dirty.ratio": "0.0",
        "file.delete.delay.ms": str(delays["file.delete.delay.ms"]),
        # A change then has its segment closed by the record that a bridge writes after the delay.
        "segment.ms": str(PATTERN_DELAY_MS // 2),
        "cleanup.policy": compacted["cleanup.policy"],  # Last, since it is unsafe without the lag.
    }
    # Verdicts are stamped zero. The record that erases them has a time, so it closes their segment.
    verdicts = {**lasting, "message.timestamp.type": "CreateTime"}
    any_age = {"message.timestamp.before.max.ms": _BACK_TO_1970_MS}
    return [
        Topic(names.messages, partitions, "words", expiring, delays),
        Topic(names.state, partitions, "moods", expiring, delays),
        Topic(names.strategy, partitions, "moods", expiring, delays),
        Topic(names.alerts, partitions, "moods", expiring, delays),
        # Planned even while `turn_events` is off, so that turning it on needs no administrator.
        Topic(names.turns, partitions, "moods", expiring, delays),
        changelog,  # Workers follow its count, so it grows after the others.
        Topic(names.dead_letters, 1, "words", expiring, delays),
        Topic(names.patterns, 1, None, compacted, preferred=erasing, compaction_lag_ms=window_ms),
        Topic(names.feedback, 1, None, verdicts, {"segment.ms": 1}, any_age),
    ]


def _meets(wanted: str, actual: str) -> bool:
    """Compaction only makes a recovery quicker, so a cluster may leave it out."""
    asked, given = set(wanted.split(",")), set(actual.replace(" ", "").split(","))
    return given in (asked, asked - {"compact"})

"""The topics: their names, the settings that make them forget, and the check at start-up."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from sentiment_streams.kafka.admin import Admin, open_admin
from sentiment_streams.kafka.errors import KafkaSetupError
from sentiment_streams.settings import Settings

# A record outlives `retention.ms` by up to the sum of a segment's span, the delay before its file
# is deleted and the broker's five-minute check. These keep that sum under 15 minutes.
_LONGEST_SEGMENT_MS = 5 * 60_000
_LONGEST_DELETE_DELAY_MS = 60_000


class Topics:
    def __init__(self, settings: Settings) -> None:
        prefix = settings.topic_prefix
        self.messages = f"{prefix}.messages"
        self.state = f"{prefix}.state"
        self.strategy = f"{prefix}.strategy"
        self.dead_letters = f"{prefix}.dead-letters"
        self.windows = f"{prefix}.windows"
        """The window table's changelog."""
        self.patterns = f"{prefix}.patterns"
        self.feedback = f"{prefix}.feedback"
        self.workers_group = f"{prefix}.workers"


@dataclass(frozen=True)
class _Limited:
    """A number that we set to `value`, and accept from 0 to `most`. To Kafka, -1 is no limit."""

    value: int
    most: float = math.inf

    def __str__(self) -> str:
        return str(self.value)


_Config = dict[str, str | _Limited]


@dataclass(frozen=True)
class Topic:
    """A topic as it should be."""

    name: str
    partitions: int
    config: _Config

    def settings(self) -> dict[str, str]:
        return {key: str(wanted) for key, wanted in self.config.items()}

    def corrections(self, actual: Mapping[str, str]) -> dict[str, str]:
        return {
            key: str(wanted)
            for key, wanted in self.config.items()
            if key in actual and not _accepts(wanted, actual[key])
        }


def plan(settings: Settings, existing: Mapping[str, int]) -> list[Topic]:
    """Every topic. A session has the same partition number in all those that are keyed by it."""
    names = Topics(settings)
    window_ms = settings.engine.max_age_ms

    def brief(longest_ms: int) -> _Limited:
        """A delay on the way to deletion, which shrinks with a short window."""
        return _Limited(min(max(window_ms // 4, 1000), longest_ms), most=longest_ms)

    expiring: _Config = {
        "cleanup.policy": "delete",
        "retention.ms": _Limited(window_ms, most=window_ms),
        "segment.ms": brief(_LONGEST_SEGMENT_MS),
        "file.delete.delay.ms": brief(_LONGEST_DELETE_DELAY_MS),
        # By the broker's clock, or a producer's wrong one would put off expiry.
        "message.timestamp.type": "LogAppendTime",
    }
    changelog: _Config = {
        **expiring,
        "cleanup.policy": "compact,delete",
        # Any shorter, and a recovery would lose live sessions.
        "retention.ms": str(window_ms),
        "retention.bytes": "-1",
        "segment.bytes": _Limited(64 * 2**20),
        # Time for a row's owner to write it again after a frozen worker wrote over it.
        "min.compaction.lag.ms": brief(30_000),
        "max.compaction.lag.ms": brief(_LONGEST_SEGMENT_MS),
        # A tombstone holds a session's id.
        "delete.retention.ms": brief(_LONGEST_SEGMENT_MS),
    }
    lasting: _Config = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
    patterns: _Config = {**lasting, "message.timestamp.type": "LogAppendTime"}
    # Verdicts carry no time. The record that erases them does, and so closes their segment.
    feedback: _Config = {**lasting, "message.timestamp.type": "CreateTime", "segment.ms": "1"}

    by_session = {
        names.messages: expiring,
        names.windows: changelog,
        names.state: expiring,
        names.strategy: expiring,
    }
    counts = [existing[name] for name in by_session if name in existing]
    partitions = max(counts, default=settings.partitions)
    return [
        *(Topic(name, partitions, config) for name, config in by_session.items()),
        Topic(names.dead_letters, 1, expiring),
        Topic(names.patterns, 1, patterns),
        Topic(names.feedback, 1, feedback),
    ]


async def ensure_topics(settings: Settings, *, fix: bool = False) -> int:
    """Create missing topics, check the others, and return the partition count of the messages."""
    async with open_admin(settings) as admin:
        existing = await admin.partition_counts()
        topics = plan(settings, existing)
        await _create(admin, [topic for topic in topics if topic.name not in existing])
        existing = await admin.wait_for_leaders([topic.name for topic in topics])
        # Another process may have been creating them too, with another count.
        topics = plan(settings, existing)
        if fix:
            for topic in topics:
                await _correct(admin, topic, existing)
        else:
            await _check(admin, topics, existing)
        return topics[0].partitions


def create_command(topic: Topic, servers: str) -> str:
    config = " ".join(f"--config {key}={value}" for key, value in topic.settings().items())
    return (
        f"kafka-topics.sh --bootstrap-server {servers} --create --topic {topic.name} "
        f"--partitions {topic.partitions} {config}"
    )


async def _create(admin: Admin, topics: list[Topic]) -> None:
    refused = await admin.create({t.name: (t.partitions, t.settings()) for t in topics})
    if refused:
        commands = [create_command(t, admin.servers) for t in topics if t.name in refused]
        reasons = " ".join(sorted(set(refused.values())))
        raise KafkaSetupError(
            f"Topics are missing, and Kafka would not create them: {reasons}\n"
            "Have someone who may create topics run `sentiment topics`, or:\n  "
            + "\n  ".join(commands)
        )


async def _check(admin: Admin, topics: list[Topic], existing: Mapping[str, int]) -> None:
    faults, commands = [], []
    for topic in topics:
        target = f"--bootstrap-server {admin.servers} --alter --topic {topic.name}"
        if existing[topic.name] < topic.partitions:
            faults.append(
                f"{topic.name} has {existing[topic.name]} partitions, "
                f"but another of the topics has {topic.partitions}."
            )
            commands.append(f"kafka-topics.sh {target} --partitions {topic.partitions}")
        actual = await admin.config(topic.name)
        if wrong := topic.corrections(actual):
            faults += [
                f"{topic.name} has {k}={actual[k]}, but needs {v}." for k, v in wrong.items()
            ]
            pairs = ",".join(f"{k}=[{v}]" if "," in v else f"{k}={v}" for k, v in wrong.items())
            commands.append(f"kafka-configs.sh {target} --add-config '{pairs}'")
    if faults:
        raise KafkaSetupError(
            "The topics are not set up to keep and forget what they should.\n  "
            + "\n  ".join(faults)
            + f"\nTo fix this, run `sentiment topics --kafka {admin.servers} --fix`, or:\n  "
            + "\n  ".join(commands)
        )


async def _correct(admin: Admin, topic: Topic, existing: Mapping[str, int]) -> None:
    if existing[topic.name] < topic.partitions:
        await admin.grow(topic.name, topic.partitions)
    if wrong := topic.corrections(await admin.config(topic.name)):
        await admin.reconfigure(topic.name, wrong)


def _accepts(wanted: str | _Limited, actual: str) -> bool:
    if isinstance(wanted, _Limited):
        return 0 <= int(actual) <= wanted.most
    return set(wanted.split(",")) == set(actual.replace(" ", "").split(","))

"""Creates the topics as far as a cluster allows, and checks at start-up what they really keep."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.admin import Admin, CannotCreate, open_admin
from sentiment_streams.kafka.negotiation import negotiate
from sentiment_streams.kafka.retention import Lifetime, in_words, lifetime
from sentiment_streams.kafka.topic_plan import Topic, plan
from sentiment_streams.kafka.topic_plan import Topics as Topics
from sentiment_streams.settings import Settings

PROMISED_MS = 15 * 60_000
"""How long past the window a record may last, unless the operator allows more."""


@dataclass(frozen=True)
class Found:
    """A topic as it is."""

    wanted: Topic
    partitions: int
    config: Mapping[str, str]
    lifetime: Lifetime

    def differences(self, corrections: Mapping[str, str]) -> list[str]:
        return [
            f"{self.wanted.name} has {key}={self.config[key]}, where we ask for {value}."
            for key, value in corrections.items()
        ]

    def alter_command(self, servers: str, corrections: Mapping[str, str]) -> str:
        pairs = (f"{k}=[{v}]" if "," in v else f"{k}={v}" for k, v in corrections.items())
        return (
            f"kafka-configs.sh --bootstrap-server {servers} --alter --topic {self.wanted.name} "
            f"--add-config '{','.join(pairs)}'"
        )


async def ensure_topics(settings: Settings, *, fix: bool = False) -> int:
    """Create missing topics, check the others, and return the partition count of the messages."""
    found = await set_up_topics(settings, fix=fix)
    check_topics(found, settings)
    return found[0].partitions


async def set_up_topics(settings: Settings, *, fix: bool = False) -> list[Found]:
    """Create missing topics and, with `fix`, correct the others."""
    async with open_admin(settings) as admin:
        existing = await admin.partition_counts()
        topics = plan(settings, existing)
        await _create(admin, [topic for topic in topics if topic.name not in existing])
        await admin.wait_for_leaders([topic.name for topic in topics])
        if fix:
            for topic in await survey(admin, settings):
                await _correct(admin, topic)
        return await survey(admin, settings)


async def audit_topics(settings: Settings) -> str:
    """Say how long words last, or raise what would stop start-up. This changes nothing."""
    async with open_admin(settings) as admin:
        found = await survey(admin, settings)
    check_topics(found, settings)
    return how_long(found) if found else "There are no topics yet."


async def survey(admin: Admin, settings: Settings) -> list[Found]:
    """Those of our topics that exist. This changes nothing."""
    existing, cluster = await admin.partition_counts(), await admin.cluster()
    found = []
    for topic in plan(settings, existing):
        if topic.name in existing:
            config = await admin.config(topic.name)
            found.append(Found(topic, existing[topic.name], config, lifetime(config, cluster)))
    return found


def how_long(found: list[Found]) -> str:
    """One sentence on how long words and moods last."""
    words, moods = (_longest(found, holds) for holds in ("words", "moods"))
    return f"On this cluster people's words last {words}, and their moods {moods}."


def check_topics(found: list[Found], settings: Settings) -> None:
    """Raise unless the topics keep what they must, and forget the rest within the allowance."""
    servers = str(settings.kafka)
    overdue = [topic for topic in found if topic.wanted.holds and _is_overdue(topic, settings)]
    causes, commands, is_faulty = [], [], False
    for topic in found:
        wanted = topic.wanted
        if topic.partitions < wanted.partitions:
            is_faulty = True
            causes.append(
                f"{wanted.name} has {topic.partitions} partitions, "
                f"but another of the topics has {wanted.partitions}."
            )
            commands.append(
                f"kafka-topics.sh --bootstrap-server {servers} --alter --topic {wanted.name} "
                f"--partitions {wanted.partitions}"
            )
        corrections = wanted.faults(topic.config)
        is_faulty |= bool(corrections)
        if topic in overdue:
            corrections |= wanted.excesses(topic.config)
        if corrections:
            causes += topic.differences(corrections)
            commands.append(topic.alter_command(servers, corrections))
    if not (is_faulty or overdue):
        return

    causes += dict.fromkeys(topic.lifetime.doubt for topic in overdue if topic.lifetime.doubt)
    lines = ["The topics are not set up to keep and forget what they should.", *_indented(causes)]
    if commands:
        lines.append(
            f"To come as near as the cluster allows, run `sentiment topics --kafka {servers} "
            "--fix`. Or use Kafka's own scripts:"
        )
        lines += _indented(commands)
    if overdue:
        lines += [how_long(found), _how_to_allow(overdue, settings)]
    raise KafkaSetupError("\n".join(lines))


def _is_overdue(topic: Found, settings: Settings) -> bool:
    if topic.lifetime.doubt and _allowance_ms(settings) <= PROMISED_MS:
        return True
    return topic.lifetime.ms > settings.engine.max_age_ms + _allowance_ms(settings)


def _allowance_ms(settings: Settings) -> int:
    return settings.retention_allowance_ms or PROMISED_MS


def _how_to_allow(overdue: list[Found], settings: Settings) -> str:
    window_ms = settings.engine.max_age_ms
    allowed = (
        f"They must be known to go within the window ({in_words(window_ms)}) and "
        f"retention_allowance_ms ({in_words(_allowance_ms(settings))})."
    )
    longest_ms = max(topic.lifetime.ms for topic in overdue)
    if longest_ms == math.inf:
        return allowed
    needed_ms = max(int(longest_ms) - window_ms, PROMISED_MS + 60_000)
    return (
        f"{allowed}\nIf the cluster can do no better and you accept that, give every worker and "
        f"bridge retention_allowance_ms = {needed_ms}, or "
        f"SENTIMENT_RETENTION_ALLOWANCE_MS={needed_ms}."
    )


def _longest(found: list[Found], holds: str) -> Lifetime:
    lifetimes = [topic.lifetime for topic in found if topic.wanted.holds == holds]
    doubt = next((each.doubt for each in lifetimes if each.doubt), None)
    return Lifetime(max((each.ms for each in lifetimes), default=0), doubt)


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


async def _create(admin: Admin, topics: list[Topic]) -> None:
    refused = {}
    for topic in topics:
        create = partial(admin.create, topic.name, topic.partitions)
        try:
            if reason := await create(topic.settings()):
                allowed = await negotiate(topic.settings(), partial(create, only_ask=True))
                reason = await create(allowed)
        except CannotCreate as error:
            reason = str(error)
        if reason:
            refused[topic.create_command(admin.servers)] = reason
    if refused:
        reasons = " ".join(sorted(set(refused.values())))
        raise KafkaSetupError(
            f"Topics are missing, and Kafka would not create them: {reasons}\n"
            "Have someone who may create topics run `sentiment topics`, or:\n"
            + "\n".join(_indented(list(refused)))
        )


async def _correct(admin: Admin, topic: Found) -> None:
    wanted = topic.wanted
    if topic.partitions < wanted.partitions:
        await admin.grow(wanted.name, wanted.partitions)
    corrections = wanted.faults(topic.config) | wanted.excesses(topic.config)
    change = partial(admin.reconfigure, wanted.name)
    if corrections and await change(corrections):
        await negotiate(corrections, change, present=topic.config)

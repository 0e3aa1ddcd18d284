"""Creates the topics as far as a cluster allows, and checks at start-up what they really keep."""

import math
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.admin import Admin, CannotCreate, open_admin
from sentiment_streams.kafka.retention import Lifetime, in_words, lifetime
from sentiment_streams.kafka.topic_plan import Topic, plan
from sentiment_streams.kafka.topic_plan import Topics as Topics
from sentiment_streams.settings import Settings

PROMISED_MS = 15 * 60_000
"""How long past the window a record may last, unless the operator allows more."""

Attempt = Callable[[dict[str, str]], Awaitable[str | None]]
"""Offers settings to the cluster, and gives its reason if it refuses them."""

_USUAL_FLOORS_MINUTES = (1, 5, 10, 15, 30, 60, 240, 360, 720, 1440, 7 * 1440)


@dataclass(frozen=True)
class ActualTopic:
    """A topic as the cluster has it, beside what we want."""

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
    """Create missing topics, check the others, and return the changelog's partition count."""
    found = await set_up_topics(settings, fix=fix)
    check_topics(found, settings)
    return changelog_partitions(found, settings)


def changelog_partitions(found: list[ActualTopic], settings: Settings) -> int:
    return next(each.partitions for each in found if each.wanted.name == Topics(settings).windows)


async def set_up_topics(
    settings: Settings, *, fix: bool = False, at_least: int = 0
) -> list[ActualTopic]:
    """Create missing topics and, with `fix`, correct the others and grow them to `at_least`."""
    async with open_admin(settings) as admin:
        existing = await admin.partition_counts()
        topics = plan(settings, existing, at_least)
        await _create(admin, [topic for topic in topics if topic.name not in existing])
        await admin.wait_for_leaders([topic.name for topic in topics])
        if fix:
            for topic in await describe_topics(admin, settings, at_least):
                await _correct(admin, topic)
        return await describe_topics(admin, settings)


async def audit_topics(settings: Settings) -> str:
    """Say how long words last, or raise what would stop start-up. This changes nothing."""
    async with open_admin(settings) as admin:
        found = await describe_topics(admin, settings)
    check_topics(found, settings)
    return how_long(found) if found else "There are no topics yet."


async def describe_topics(admin: Admin, settings: Settings, at_least: int = 0) -> list[ActualTopic]:
    """Those of our topics that exist. This changes nothing."""
    existing, cluster = await admin.partition_counts(), await admin.cluster()
    found = []
    for topic in plan(settings, existing, at_least):
        if topic.name in existing:
            config = await admin.config(topic.name)
            found.append(
                ActualTopic(topic, existing[topic.name], config, lifetime(config, cluster))
            )
    return found


def how_long(found: list[ActualTopic]) -> str:
    """One sentence on how long words and moods last."""
    words, moods = (_longest(found, holds) for holds in ("words", "moods"))
    return f"On this cluster people's words last {words}, and their moods {moods}."


def check_topics(found: list[ActualTopic], settings: Settings) -> None:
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
                f"but the changelog has {wanted.partitions}."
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


def _is_overdue(topic: ActualTopic, settings: Settings) -> bool:
    if topic.lifetime.doubt and _allowance_ms(settings) <= PROMISED_MS:
        return True
    return topic.lifetime.ms > settings.engine.max_age_ms + _allowance_ms(settings)


def _allowance_ms(settings: Settings) -> int:
    return settings.retention_allowance_ms or PROMISED_MS


def _how_to_allow(overdue: list[ActualTopic], settings: Settings) -> str:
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


def _longest(found: list[ActualTopic], holds: str) -> Lifetime:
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
                allowed = await _negotiate(topic.settings(), partial(create, validate_only=True))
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


async def _correct(admin: Admin, topic: ActualTopic) -> None:
    wanted = topic.wanted
    if topic.partitions < wanted.partitions:
        await admin.grow(wanted.name, wanted.partitions)
    corrections = wanted.faults(topic.config) | wanted.excesses(topic.config)
    change = partial(admin.reconfigure, wanted.name)
    if corrections and await change(corrections):
        await _negotiate(corrections, change, present=topic.config)


async def _negotiate(
    wanted: Mapping[str, str], attempt: Attempt, present: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Find the settings nearest to ours that the cluster's policy allows.

    Each is added in turn, at the least value that passes. One that never does is left out.
    Nothing is offered that is worse than a topic's `present` value.
    Services word their refusals in different ways, so a refusal is only searched for numbers.
    """
    agreed: dict[str, str] = {}
    tried: set[str] = set()
    for key, value in wanted.items():
        if key == "cleanup.policy" and "min.compaction.lag.ms" in tried - agreed.keys():
            continue  # Compaction with no lag would erase what a replay still needs.
        tried.add(key)
        refusal = await attempt({**agreed, key: value})
        if refusal is None:
            agreed[key] = value
            continue
        present_value = (present or {}).get(key, "")
        for offer in _longer_times(key, value, refusal):
            if present_value.isdigit() and int(value) < int(present_value) <= int(offer):
                break
            if await attempt({**agreed, key: offer}) is None:
                agreed[key] = offer
                break
    return agreed


def _longer_times(key: str, value: str, refusal: str) -> list[str]:
    if not key.endswith(".ms") or int(value) < 0:
        return []
    named = {int(number) for number in re.findall(r"\b\d{4,12}\b", refusal)}
    usual = {minutes * 60_000 for minutes in _USUAL_FLOORS_MINUTES}
    return [str(ms) for ms in sorted(named | usual) if ms > int(value)]

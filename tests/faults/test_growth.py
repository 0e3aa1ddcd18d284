"""Topics that gain partitions, and records that are read out of order because of it."""

import json
from pathlib import Path

import pytest
from confluent_kafka import Producer

from sentiment_streams.clock import now_ms
from sentiment_streams.kafka.topics import ensure_topics, set_up_topics
from tests.faults import oracle
from tests.faults.stage import ANGRY, HOME, KEY, PATIENCE, bridge
from tests.support.processes import eventually, wait_until

pytestmark = pytest.mark.integration

GROWN_CHANGELOG = Path(__file__).parents[1] / "released/0.2.0/grown-changelog.jsonl"
CENTURY_MS = 100 * 365 * 86_400_000
THANKS = "thanks, that works"
SESSIONS = [f"session-{number}" for number in range(60)]


def all_say(stage, text, sessions=SESSIONS):
    said = json.dumps({"role": "user", "content": text})
    stage.kafka.publish(stage.topics.messages, [(name, said) for name in sessions])


async def readings(stage, revisions, **settings):
    """Each session's mood and size at a bridge, once the rows have these revisions."""
    await eventually(lambda: stage.revisions() == revisions, interval=0.5)
    async with bridge(stage.kafka, reply_timeout_ms=60_000, **settings) as runtime:
        await eventually(lambda: not runtime.health().problems)
        read = {name: await runtime.read(name) for name in revisions}
    return {name: (each.strategy.mood, each.state.window_size) for name, each in read.items()}


async def test_the_newer_message_decides_when_the_topic_grows_under_a_backlog(stage):
    soured, soothed = SESSIONS[:30], SESSIONS[30:]
    all_say(stage, THANKS, soured)
    all_say(stage, ANGRY, soothed)
    stage.kafka.grow(9)
    all_say(stage, ANGRY, soured)
    all_say(stage, THANKS, soothed)

    stage.worker()
    stage.worker()

    expected = dict.fromkeys(soured, ("frustrated", 2)) | dict.fromkeys(soothed, (None, 2))
    assert await readings(stage, dict.fromkeys(SESSIONS, 2)) == expected


async def test_sessions_are_rebuilt_when_room_is_made_for_more_workers(stage):
    all_say(stage, THANKS)
    stage.worker()
    await eventually(lambda: stage.revisions() == dict.fromkeys(SESSIONS, 1), interval=0.5)

    await set_up_topics(stage.kafka.settings(), fix=True, at_least=8)
    all_say(stage, ANGRY)

    assert stage.kafka.partition_count(stage.topics.windows) == 8
    assert set((await readings(stage, dict.fromkeys(SESSIONS, 2))).values()) == {("frustrated", 2)}


async def test_a_cluster_that_release_0_2_grew_carries_on(stage):
    """That release moved rows from two partitions to three, and left the old ones behind."""
    stage.env["SENTIMENT_ENGINE__MAX_AGE_MS"] = str(CENTURY_MS)  # So that they never expire.
    stage.kafka.prefix += "-old"
    stage.env |= stage.kafka.env
    stage.topics = stage.kafka.topics
    await ensure_topics(stage.kafka.settings(partitions=3, engine={"max_age_ms": CENTURY_MS}))
    producer = Producer(stage.kafka.confluent | {"enable.idempotence": True})
    for partition, name, row in map(json.loads, GROWN_CHANGELOG.read_text().splitlines()):
        producer.produce(stage.topics.windows, row and json.dumps(row), name, partition)
    producer.flush()
    stage.kafka.grow(5)

    all_say(stage, ANGRY, SESSIONS[:8])
    stage.worker()

    revisions = dict.fromkeys(SESSIONS[:8], 3)
    after = await readings(stage, revisions, engine={"max_age_ms": CENTURY_MS})
    assert set(after.values()) == {("frustrated", 3)}


def test_a_mood_does_not_lapse_while_the_message_that_keeps_it_waits_to_be_forwarded(stage):
    stage.env["SENTIMENT_ENGINE__HALF_LIFE_MS"] = "4000"
    worker, elsewhere = stage.worker(), (HOME + 1) % 6
    worker.wait_for_output("Worker ready")
    stage.say()
    lapses_at = stage.wait_for_revision(1)["lapses_at"]
    worker.kill()
    producer = Producer(stage.kafka.confluent | {"transactional.id": stage.kafka.prefix})
    producer.init_transactions(PATIENCE)
    producer.begin_transaction()  # Nothing behind it can be read until it ends.
    producer.produce(stage.topics.messages, b"{}", KEY, elsewhere)
    producer.flush()
    stage.say(partition=elsewhere)
    assert now_ms() < lapses_at, "too slow a machine"
    wait_until(lambda: now_ms() > lapses_at)

    stage.worker()
    stage.wait_for_heartbeats(3)
    assert stage.changes() == [("neutral", "concise")]
    producer.abort_transaction()

    ends_at = stage.wait_for_revision(2)["lapses_at"]
    wait_until(lambda: len(stage.changes()) > 1, PATIENCE, interval=0.5)
    _, ending = oracle.observe(stage.kafka).sessions["main"].changes
    assert (ending.style, ending.timestamp) == ("neutral", ends_at)

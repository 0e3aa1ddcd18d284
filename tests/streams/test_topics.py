import asyncio
import re

import pytest
from aiokafka import TopicPartition
from aiokafka.errors import SaslAuthenticationFailed
from aiokafka.producer.sender import SendProduceReqHandler
from confluent_kafka.admin import ConfigResource, NewTopic

from sentiment_streams.errors import KafkaSetupError, KafkaUnreachable
from sentiment_streams.kafka import admin
from sentiment_streams.kafka.sender import Sender
from sentiment_streams.kafka.topics import ensure_topics
from sentiment_streams.kafka.wire import Outgoing
from tests.support.kafka import start_cluster
from tests.support.processes import Sentiment, free_port

pytestmark = pytest.mark.integration

WEEK_MS = "604800000"


def create(kafka, name, partitions=6, config=None):
    client = kafka.admin()
    client.create_topics([NewTopic(name, partitions, config=config or {})])[name].result()


def config_of(kafka, name):
    client = kafka.admin()
    [described] = client.describe_configs([ConfigResource("topic", name)]).values()
    return {key: entry.value for key, entry in described.result().items()}


def partitions_of(kafka, name):
    return kafka.admin().list_topics(timeout=60).topics[name].partitions


async def test_what_holds_text_or_mood_expires_within_the_window_and_15_minutes(kafka):
    settings, topics = kafka.settings(), kafka.topics
    assert await asyncio.gather(*(ensure_topics(settings) for _ in range(3))) == [6, 6, 6]

    for name in (
        topics.messages,
        topics.dead_letters,
        topics.state,
        topics.strategy,
        topics.alerts,
        topics.turns,
        topics.windows,
    ):
        config = config_of(kafka, name)
        delays = [
            int(config[key]) for key in ("retention.ms", "segment.ms", "file.delete.delay.ms")
        ]
        brokers_check_ms = 5 * 60_000
        assert 0 < sum(delays) + brokers_check_ms - settings.engine.max_age_ms <= 15 * 60_000
        assert "delete" in config["cleanup.policy"]
        assert config["message.timestamp.type"] == "LogAppendTime"
    for name in (topics.patterns, topics.feedback):
        assert config_of(kafka, name)["retention.ms"] == "-1"


@pytest.mark.parametrize(
    ("topic", "key", "value"),
    [
        ("messages", "retention.ms", WEEK_MS),
        ("messages", "message.timestamp.type", "CreateTime"),
        ("dead_letters", "retention.ms", "-1"),
        ("state", "segment.ms", WEEK_MS),
        ("strategy", "cleanup.policy", "compact"),
        ("windows", "cleanup.policy", "compact"),
        ("windows", "retention.ms", "60000"),
        ("patterns", "retention.ms", WEEK_MS),
        ("feedback", "message.timestamp.before.max.ms", WEEK_MS),
    ],
)
async def test_a_wrong_setting_is_named_and_can_be_fixed(kafka, topic, key, value):
    name, settings = getattr(kafka.topics, topic), kafka.settings()
    create(kafka, name, config={key: value, "compression.type": "lz4"})

    with pytest.raises(KafkaSetupError, match=re.escape(f"{name} has {key}={value}")) as refusal:
        await ensure_topics(settings)
    assert re.search(
        rf"kafka-configs.sh .* --topic {name} --add-config .*{key}=", str(refusal.value)
    )

    await ensure_topics(settings, fix=True)
    assert await ensure_topics(settings) == 6
    assert config_of(kafka, name)["compression.type"] == "lz4"


async def test_missing_topics_take_the_partition_count_of_those_that_exist(kafka):
    create(kafka, kafka.topics.messages, partitions=3)

    assert await ensure_topics(kafka.settings(), fix=True) == 3
    assert len(partitions_of(kafka, kafka.topics.windows)) == 3


async def test_the_messages_may_have_more_partitions_than_the_changelog_but_not_fewer(kafka):
    settings, topics = kafka.settings(), kafka.topics
    create(kafka, topics.windows, partitions=4)
    create(kafka, topics.messages, partitions=2)

    with pytest.raises(KafkaSetupError, match=f"--topic {topics.messages} --partitions 4"):
        await ensure_topics(settings)
    assert await ensure_topics(settings, fix=True) == 4
    kafka.grow(8)
    assert await ensure_topics(settings) == await ensure_topics(settings, fix=True) == 4


@pytest.mark.parametrize("command", ["worker", "serve"])
def test_longer_retention_stops_start_up_with_a_command_that_fixes_it(kafka, command):
    create(kafka, kafka.topics.messages, config={"retention.ms": WEEK_MS})

    with Sentiment(command, env={**kafka.env, "SENTIMENT_PORT": str(free_port())}) as program:
        assert program.wait(90) == 1
        assert "Traceback" not in program.output
    fix = re.search(r"run `sentiment (.+?)`", program.output)[1]
    with Sentiment(*fix.split(), env=kafka.env) as fixer:
        assert fixer.wait(90) == 0
    assert asyncio.run(ensure_topics(kafka.settings())) == 6


async def test_a_broker_that_is_not_there_is_told_from_a_wrong_topic(kafka, monkeypatch):
    monkeypatch.setattr(admin, "CONNECT_SECONDS", 0)
    address = f"127.0.0.1:{free_port()}"

    with pytest.raises(KafkaUnreachable, match=f"Cannot connect to Kafka at {address}"):
        await ensure_topics(kafka.settings(kafka=address))


async def test_a_login_that_msk_throttles_is_waited_out(kafka, monkeypatch):
    failures = [None, SaslAuthenticationFailed("[a1b2]: Too many connects")]

    async def throttled(_):
        return failures.pop()

    monkeypatch.setattr(admin, "_connection_failure", throttled)
    assert await ensure_topics(kafka.settings()) == 6


async def test_no_request_is_too_large_for_event_hubs(kafka, monkeypatch):
    await ensure_topics(kafka.settings())
    sizes, create = [], SendProduceReqHandler.create_request

    def measured(handler):
        sizes.append(sum(len(batch.get_data_buffer()) for batch in handler._batches.values()))
        return create(handler)

    monkeypatch.setattr(SendProduceReqHandler, "create_request", measured)
    sender, large = Sender(kafka.settings()), [Outgoing(b"key", bytes(400_000))]
    await sender.send_all({TopicPartition(kafka.topics.state, n): large for n in range(6)})
    await sender.close()

    assert max(sizes) < 1_046_528 < sum(sizes)


async def test_topics_get_the_clusters_own_replication_factor(tmp_path):
    with start_cluster(tmp_path, size=3) as cluster:
        await ensure_topics(cluster.settings())

        for name in set(vars(cluster.topics).values()) - {cluster.topics.workers_group}:
            assert {len(part.replicas) for part in partitions_of(cluster, name).values()} == {3}

"""Real Kafka for tests, through the launcher that `sentiment broker` uses.

The `kafka` fixture gives fresh topics on a broker that the whole test process shares. Use
`start_cluster` for brokers that a test may kill.
"""

import atexit
import re
import shutil
import tempfile
import uuid
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pytest
import zstandard
from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from sentiment_streams.kafka.local_login import USER
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.local_broker.broker import LocalBroker
from sentiment_streams.settings import load_settings
from tests.support.processes import PATIENCE_SECONDS, free_port, wait_until

TOKEN = "a-token-for-tests-0123456789abcdef"
CLUSTER_ID = "c2VudGltZW50LXRlc3RzIQ"
PARTITIONS = 6
"""Fewer than the default, because every test creates its own topics."""
PROMPT_CLEANING = {"log.retention.check.interval.ms": 1000, "log.cleaner.backoff.ms": 1000}


@dataclass
class Kafka:
    """Some brokers, and a topic prefix of one's own on them."""

    brokers: list[LocalBroker]
    prefix: str = field(default_factory=lambda: f"test-{uuid.uuid4().hex[:8]}")

    @property
    def address(self):
        return ",".join(broker.address for broker in self.brokers)

    @property
    def _values(self):
        return {"kafka": self.address, "token": TOKEN, "topic_prefix": self.prefix} | {
            "partitions": str(PARTITIONS)
        }

    def settings(self, **overrides):
        return load_settings(**{**self._values, **overrides})

    @property
    def env(self):
        return as_variables(self._values)

    @property
    def topics(self):
        return Topics(self.settings())

    @property
    def confluent(self):
        """Settings for confluent-kafka, a client that shares no code with ours."""
        return confluent_options(self.address)

    def admin(self):
        return AdminClient(self.confluent)

    def publish(self, topic, records, options=None):
        publish(self.confluent | (options or {}), topic, records)

    def admin_call(self, method, *arguments):
        admin = self.admin()
        return [done.result() for done in getattr(admin, method)(*arguments).values()]

    def topic_names(self):
        admin = self.admin()
        return set(admin.list_topics(timeout=PATIENCE_SECONDS).topics)

    def create(self, topic, partitions):
        """Someone else's topic, which takes any timestamp that a producer gives."""
        any_time = {"message.timestamp.after.max.ms": str(2**62), "retention.ms": "-1"}
        self.admin_call("create_topics", [NewTopic(topic, partitions, config=any_time)])
        wait_until(lambda: topic in self.topic_names())

    def grow(self, partitions, topic=None):
        """Add partitions to one topic alone, by default the messages, as its owner might."""
        topic = topic or self.topics.messages
        self.admin_call("create_partitions", [NewPartitions(topic, partitions)])
        wait_until(lambda: self.partition_count(topic) == partitions)

    def partition_count(self, topic):
        admin = self.admin()
        return len(admin.list_topics(topic, PATIENCE_SECONDS).topics[topic].partitions)

    def read(self, topic):
        return read(self.confluent, topic)


def as_variables(settings):
    return {f"SENTIMENT_{name.upper()}": value for name, value in settings.items()}


def confluent_options(address, token=TOKEN):
    return {
        "bootstrap.servers": address,
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "PLAIN",
        "sasl.username": USER,
        "sasl.password": token,
        "log_level": 2,
    }


def publish(options, topic, records):
    """Send `(key, value)` pairs, placed by librdkafka's default partitioner."""
    failures = []
    producer = Producer({**options, "enable.idempotence": True})
    for key, value in records:
        producer.produce(topic, value, key, on_delivery=lambda error, _: failures.append(error))
    assert producer.flush(PATIENCE_SECONDS) == 0
    assert not any(failures), failures


def read(options, topic):
    """Every record now in a topic, as confluent-kafka messages, in order within each partition."""
    consumer = Consumer(
        {**options, "group.id": "reader", "enable.partition.eof": True, "fetch.wait.max.ms": 20}
        | {"enable.auto.commit": False, "auto.offset.reset": "earliest"}
    )
    try:
        unread = set(consumer.list_topics(topic, PATIENCE_SECONDS).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, number, -2) for number in unread])
        records = []
        while unread:
            record = consumer.poll(PATIENCE_SECONDS)
            assert record is not None, f"Timed out reading {topic}"
            if not record.error():
                records.append(record)
            elif record.error().code() == KafkaError._PARTITION_EOF:
                unread.discard(record.partition())
        return records
    finally:
        consumer.close()


def unpacked_bytes(path):
    """A file of the broker's, followed by each compressed batch of dead letters or rows in it."""
    parts = [data := path.read_bytes()]
    for start in re.finditer(b"\x1f\x8b\x08", data):
        with suppress(zlib.error):
            parts.append(zlib.decompressobj(wbits=31).decompress(data[start.start() :]))
    for start in re.finditer(re.escape(zstandard.FRAME_HEADER), data):
        with suppress(zstandard.ZstdError):
            unpacker = zstandard.ZstdDecompressor().decompressobj()
            parts.append(unpacker.decompress(data[start.start() :]))
    return b"".join(parts)


@contextmanager
def start_cluster(folder, size=1, properties=None):
    """Brokers that can be killed and started again. Topics get a replica on each."""
    ports = [(free_port(), free_port()) for _ in range(size)]
    voters = ",".join(f"{node}@127.0.0.1:{port}" for node, (_, port) in enumerate(ports, 1))
    shared = {
        **PROMPT_CLEANING,
        "controller.quorum.voters": voters,
        "default.replication.factor": size,
        "offsets.topic.replication.factor": size,
        "transaction.state.log.replication.factor": size,
        "min.insync.replicas": size // 2 + 1,
        **(properties or {}),
    }
    brokers = [
        LocalBroker(
            Path(folder) / f"broker-{node}",
            port,
            TOKEN,
            properties={
                "node.id": node,
                "listeners": f"CLIENT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
                **shared,
            },
            format_options=[f"--cluster-id={CLUSTER_ID}"],
        )
        for node, (port, controller) in enumerate(ports, 1)
    ]
    try:
        with ThreadPoolExecutor(size) as pool:
            list(pool.map(LocalBroker.start, brokers))
        yield Kafka(brokers)
    finally:
        for broker in brokers:
            broker.kill()


@cache
def shared_broker():
    """A function, so that fixtures of any scope and the benchmarks can share it."""
    folder = tempfile.mkdtemp(prefix="sentiment-broker-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    broker = LocalBroker(Path(folder), free_port(), TOKEN, properties=PROMPT_CLEANING)
    broker.start()
    atexit.register(broker.kill)
    return broker


@pytest.fixture
def kafka():
    return Kafka([shared_broker()])

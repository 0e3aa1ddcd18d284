"""Topics of one's own on the shared broker, with one session to put through a fault."""

import asyncio
import json
from contextlib import asynccontextmanager

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource
from prometheus_client import CollectorRegistry

from sentiment_engine import Engine, Message
from sentiment_streams.clock import now_ms
from sentiment_streams.kafka.topics import ensure_topics
from sentiment_streams.kafka.wire import HEARTBEAT_KEY, home_partition
from sentiment_streams.opening import open_runtime
from sentiment_streams.sessions.row import Origin
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import step
from tests.faults import oracle
from tests.support.kafka import PARTITIONS, Kafka, shared_broker
from tests.support.processes import Sentiment, wait_until

ANGRY = "still broken, this is the third time. wtf"
KEY = b"main"
HOME = home_partition(KEY, PARTITIONS)
PATIENCE = 40


class Stage:
    def __init__(self):
        self.kafka = Kafka([shared_broker()])
        self.topics, self.env, self.programs = self.kafka.topics, self.kafka.env, []
        asyncio.run(ensure_topics(self.kafka.settings()))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for program in self.programs:
            program.kill()
            print(program.output)

    def worker(self, *args, clock=None):
        return self.start("worker", *args, clock=clock)

    def start(self, *args, clock=None):
        self.programs.append(Sentiment(*args, env=self.env, clock=clock))
        return self.programs[-1]

    def write(self, topic, value, partition=HOME, headers=None):
        producer = Producer(self.kafka.confluent)
        producer.produce(topic, value, KEY, partition, headers=headers)
        assert producer.flush(PATIENCE) == 0

    def say(self, text=ANGRY, partition=HOME):
        self.write(self.topics.messages, json.dumps({"role": "user", "content": text}), partition)

    def rows(self):
        records = self.kafka.read(self.topics.windows)
        return [record.value() for record in records if record.key() == KEY]

    def wait_for_revision(self, revision):
        def reached():
            row = json.loads([None, *self.rows()][-1] or "{}")
            return row.get("revision", 0) >= revision and row

        row = wait_until(reached, PATIENCE)
        assert row["revision"] == revision
        return row

    def revisions(self):
        return {name: each.records for name, each in oracle.observe(self.kafka).sessions.items()}

    def changes(self):
        return [change[:2] for change in oracle.observe(self.kafka).sessions["main"].changes]

    def configure(self, topic, key, value):
        entry = ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
        admin, changed = (
            self.kafka.admin(),
            ConfigResource("topic", topic, incremental_configs=[entry]),
        )
        admin.incremental_alter_configs([changed])[changed].result()
        asked = ConfigResource("topic", topic)
        wait_until(lambda: admin.describe_configs([asked])[asked].result()[key].value == value)

    def wait_for_heartbeats(self, count):
        """Until a worker has written this many more, and so has run its timers."""

        def beats():
            records = self.kafka.read(self.topics.windows)
            return sum((r.key(), r.partition()) == (HEARTBEAT_KEY, HOME) for r in records)

        enough = beats() + count
        wait_until(lambda: beats() >= enough, PATIENCE, interval=0.5)

    def commit(self, offset, partition=HOME, **note):
        consumer = Consumer(self.kafka.confluent | {"group.id": self.topics.workers_group})
        place = TopicPartition(self.topics.messages, partition, offset, **note)
        consumer.commit(offsets=[place], asynchronous=False)
        consumer.close()


def expired_row():
    """That of an angry session, as it was written five hours ago."""
    long_ago = Origin(HOME, 0, now_ms() - 5 * 3_600_000)
    session = Session("main", Engine())
    step(session, Message("user", ANGRY), long_ago)
    return session.to_row().pack().data


@asynccontextmanager
async def bridge(cluster, **overrides):
    async with open_runtime(cluster.settings(**overrides), CollectorRegistry()) as runtime:
        yield runtime

"""Topics of one's own on the shared broker, with one session to put through a fault."""

import asyncio
import json
import time
from contextlib import asynccontextmanager

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource
from prometheus_client import CollectorRegistry

from sentiment_streams.kafka.topics import ensure_topics
from sentiment_streams.kafka.wire import home_partition
from sentiment_streams.opening import open_runtime
from tests.faults import oracle
from tests.support.kafka import Kafka, shared_broker
from tests.support.processes import Sentiment, wait_until

ANGRY = "still broken, this is the third time. wtf"
KEY = b"main"
HOME = home_partition(KEY, 6)
PATIENCE = 40


class Stage:
    def __init__(self):
        self.kafka = Kafka([shared_broker()])
        self.topics, self.env, self.programs = self.kafka.topics, self.kafka.env, []
        asyncio.run(ensure_topics(self.kafka.settings()))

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
            rows = self.rows()
            return rows and rows[-1] and json.loads(rows[-1])["revision"] >= revision and rows[-1]

        row = json.loads(wait_until(reached, PATIENCE))
        assert row["revision"] == revision
        return row

    def changes(self):
        return [change[:2] for change in oracle.observe(self.kafka).sessions["main"].changes]

    def limit_size(self, topic, size):
        entry = ConfigEntry("max.message.bytes", size, incremental_operation=AlterConfigOpType.SET)
        resource, admin = (
            ConfigResource("topic", topic, incremental_configs=[entry]),
            self.kafka.admin(),
        )
        admin.incremental_alter_configs([resource])[resource].result()
        time.sleep(0.5)

    def commit(self, offset, partition=HOME, **note):
        consumer = Consumer(self.kafka.confluent | {"group.id": self.topics.workers_group})
        place = TopicPartition(self.topics.messages, partition, offset, **note)
        consumer.commit(offsets=[place], asynchronous=False)
        consumer.close()


@asynccontextmanager
async def bridge(cluster, **overrides):
    async with open_runtime(cluster.settings(**overrides), CollectorRegistry()) as runtime:
        yield runtime

"""What `bench.kafka` measures with: contestants on fresh topics, traffic and clocks."""

import asyncio
import itertools
import json
import os
import re
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import msgspec
import psutil
from confluent_kafka import Consumer, Producer, TopicPartition

from sentiment_streams.kafka.topics import ensure_topics
from sentiment_streams.kafka.wire import home_partition
from tests.support.kafka import Kafka
from tests.support.processes import Program, wait_until

OURS, QUIX_VADER, EARLIER = "ours", "vader", "earlier"
ANGRY = "this is STILL broken, third time now. what the hell"
PARTITIONS = 12
"""Shared evenly by one, two or four workers."""


class Rig:
    """One contestant, on topics of its own."""

    def __init__(self, brokers, stack, pythons):
        self._pythons = pythons
        self.kafka, self._stack = Kafka(brokers), stack
        self.topics, self.env = self.kafka.topics, self.kafka.env
        self.workers, self._topic = [], self.topics.messages
        self._names = (f"probe-{number}" for number in itertools.count())
        self.env["SENTIMENT_PARTITIONS"] = str(PARTITIONS)
        self.producer = self._new_producer({})

    def start(self, *args, contestant=OURS):
        python = self._pythons.get(contestant, sys.executable)
        program = Program(python, "-P", "-m", "sentiment_cli", *args, env=self.env)
        return self._stack.enter_context(program)

    def start_workers(self, contestant, count=1):
        if contestant != EARLIER:  # That makes its own topics, and may refuse ours.
            asyncio.run(ensure_topics(self.kafka.settings(partitions=PARTITIONS)))
        if contestant != QUIX_VADER:
            self.workers += [self.start("worker", contestant=contestant) for _ in range(count)]
            wait_until(self._balanced, timeout=600)
        else:
            folder = self._stack.enter_context(tempfile.TemporaryDirectory())
            peer, login = (
                Path(__file__).with_name("kafka_peers.py"),
                json.dumps(self.kafka.confluent),
            )
            command = self._pythons[QUIX_VADER], "-P", peer, folder, login, self.kafka.prefix
            self.workers.append(self._stack.enter_context(Program(*command)))
        self.wait_until_drained()

    def publish_through_a_source(self):
        self._topic = f"source.{self.kafka.prefix}"
        self.kafka.create(self._topic, PARTITIONS)
        paths = {name: name for name in ("session_id", "role", "content", "id")}
        self.env["SENTIMENT_SOURCES"] = json.dumps([{"topic": self._topic, **paths}])

    def flood(self, messages, sessions, first=0):
        """Messages a second, and CPU microseconds for each, from a standing start to the end."""
        if len(self.workers) == 1:
            self.pin_to_one_core()
        started, cpu = time.time(), self.cpu_seconds()
        self.publish(messages, sessions, len(messages), first)
        seconds = self.wait_until_drained() - started
        return len(messages) / seconds, (self.cpu_seconds() - cpu) / len(messages) * 1e6

    def pin_to_one_core(self):
        """Every thread of the worker's, where the system allows that."""
        if hasattr(os, "sched_setaffinity"):
            core = max(os.sched_getaffinity(0))
            for thread in psutil.Process(self.workers[0].pid).threads():
                os.sched_setaffinity(thread.id, {core})

    def publish(self, texts, sessions, count, first=0):
        for number, (role, text) in zip(range(first, first + count), itertools.cycle(texts)):
            while len(self.producer) > 50_000:
                self.producer.poll(0.01)
            self._send(
                self.producer, f"session-{number % sessions}", text, role=role, id=f"m{number}"
            )

    def wait_until_drained(self):
        """Send one more message down each partition, and say when the last event was written."""
        last, ended_ms = {}, 0
        while len(last) < PARTITIONS:
            name = next(self._names)
            last.setdefault(home_partition(name.encode(), PARTITIONS), name)
        for name in last.values():
            self._send(self.producer, name, ANGRY)
        self.producer.flush()
        # Reading only the end of each partition keeps our own work out of the measurement.
        with self._consumer() as consumer:
            while last:
                assert all(worker.running for worker in self.workers), self.workers[0].output
                number, name = next(iter(last.items()))
                event = self._last_event(consumer, number)
                if event is not None and event.key() == name.encode():
                    ended_ms = max(ended_ms, event.timestamp()[1])
                    del last[number]
                else:
                    time.sleep(0.05)
        return ended_ms / 1000

    def latencies(self, topic, rate, seconds, meanwhile=None, text=ANGRY):
        """Milliseconds from publishing a message in a new session to reading its event."""
        producer, sent, waits = self._new_producer({"linger.ms": 0}), {}, {}
        count = int(rate * seconds)

        def publish():
            start = time.perf_counter()
            for number in range(count):
                time.sleep(max(0, start + number / rate - time.perf_counter()))
                name = next(self._names)
                sent[name.encode()] = time.perf_counter()
                self._send(producer, name, text)
            producer.flush()

        with self._consumer() as consumer:
            consumer.assign(
                [TopicPartition(topic, n, self._end(consumer, topic, n)) for n in range(PARTITIONS)]
            )
            consumer.poll(1)
            producer.list_topics(self._topic)
            threading.Thread(target=publish).start()
            if meanwhile:
                threading.Timer(2, meanwhile).start()
            while len(waits) < count:
                record = consumer.poll(120)
                assert record is not None, "an event never came"
                if record.key() in sent:
                    waits.setdefault(record.key(), time.perf_counter() - sent[record.key()])
        return [wait * 1000 for wait in waits.values()]

    def cpu_seconds(self):
        return sum(sum(psutil.Process(worker.pid).cpu_times()[:2]) for worker in self.workers)

    def changelog_bytes(self):
        data = self.kafka.brokers[0].folder / "data"
        sizes = 0
        for segment in data.glob(f"{self.topics.windows}-*/*.log"):
            with suppress(FileNotFoundError):
                sizes += segment.stat().st_size
        return sizes

    def _balanced(self):
        for worker in self.workers:
            assert worker.running, worker.output
        shares = [re.findall(r"partitions ([^;]+);", worker.output) for worker in self.workers]
        even = PARTITIONS // len(self.workers)
        return all(share and len(share[-1].split(",")) == even for share in shares)

    def _new_producer(self, options):
        java = {"partitioner": "murmur2_random", "socket.nagle.disable": True}
        return Producer(self.kafka.confluent | java | {"enable.idempotence": True} | options)

    def _send(self, producer, session_id, text, **fields):
        value = {"session_id": session_id, "role": "user", "content": text, **fields}
        producer.produce(self._topic, msgspec.json.encode(value), session_id)

    def _consumer(self):
        options = {"group.id": "bench", "enable.auto.commit": False, "fetch.wait.max.ms": 50}
        return closing(Consumer(self.kafka.confluent | options))

    def _end(self, consumer, topic, number):
        return consumer.get_watermark_offsets(TopicPartition(topic, number))[1]

    def _last_event(self, consumer, number):
        if not (end := self._end(consumer, self.topics.state, number)):
            return None
        consumer.assign([TopicPartition(self.topics.state, number, end - 1)])
        record = consumer.poll(5)
        consumer.unassign()
        return record


@contextmanager
def fresh_rig(brokers, pythons=None):
    with ExitStack() as stack:
        yield Rig(brokers, stack, pythons or {})

"""One round of the fault suite: workers and a bridge under load, and seeded faults."""

import asyncio
import json
import random
import signal
import time
from contextlib import closing, suppress
from functools import partial
from itertools import count

from confluent_kafka import Consumer, KafkaException, TopicCollection, TopicPartition

from sentiment_engine import Config
from sentiment_streams.kafka.wire import CALIBRATION_KEY
from tests.faults import oracle
from tests.faults.bad_header import publish_bad_between_good
from tests.faults.load import (
    LINES,
    PRODUCERS,
    SOURCE_MAPPING,
    SOURCE_PRODUCERS,
    TOO_LARGE,
    Caller,
    Publisher,
    Script,
    SourceScript,
    source_topic,
)
from tests.support.processes import PATIENCE_SECONDS, Sentiment, free_port, wait_until

FAULTS_UNDER_LOAD = (
    "kill_worker",
    "add_worker",
    "stop_worker",
    "freeze_worker",
    "kill_bridge",
    "kill_broker",
    "jump_clock",
    "flood_with_large_records",
    "send_bad_header",
    "change_bridge_settings",
    "stop_all_workers",
    "add_partitions",
    "add_partitions_under_backlog",
    "expire_logins",
    "recalibrate",
)
# In this order, since a changelog can be rebuilt only from messages that are still in place.
CHANGES_TO_TOPICS = ("recreate_changelog", "recreate_messages")
FAULTS = (*FAULTS_UNDER_LOAD, *CHANGES_TO_TOPICS)
PAST_THE_SESSION_TIMEOUT = 8
LOGIN_SECONDS = 8
_SOURCE_PARTITIONS = 4
# A killed broker may not come back until its old registration has lapsed.
QUICK_RESTART = {"broker.session.timeout.ms": 4000, "broker.heartbeat.interval.ms": 500}
# Only our own clients log in this way. Their logins expire all through a round.
SHORT_LOGINS = {"listener.name.client.oauthbearer.connections.max.reauth.ms": LOGIN_SECONDS * 1000}
# A round must end before silence can change a strategy, which `test_guards.py` covers instead.
CONFIG = Config(half_life_ms=24 * 3_600_000)


class Trial:
    def __init__(self, kafka, seed, patience=PATIENCE_SECONDS):
        self.kafka, self.random, self.patience = kafka, random.Random(seed), patience
        self.scripts = [Script(name, seed) for name in PRODUCERS]
        self.scripts += [SourceScript(name, seed) for name in SOURCE_PRODUCERS]
        self.source = source_topic(kafka)
        self.port, self.caller_sessions = free_port(), count()
        self.programs, self.workers, self.loads = [], [], []
        self.before_recreation = []
        self.clocks = {}
        self.answers, self.answered_alerts = 0, {}

    def run(self, faults):
        """Returns what the library expects and what the topics hold, once the two agree."""
        try:
            self.kafka.create(self.source, _SOURCE_PARTITIONS)
            for worker in [self._start_worker(), self._start_worker()]:
                worker.wait_for_output("Worker ready")
            self._start_bridge()
            # Until then, a record with an old timestamp would be taken for history.
            wait_until(lambda: self._is_committed(self.source), self.patience, interval=0.5)
            self._start_load()
            self._register_pattern()
            for fault in self._shuffled(faults):
                time.sleep(self.random.uniform(0, 1))  # So that faults strike at any moment.
                getattr(self, fault)()
            self._finish_load()
            pictures = self._settle()
            for (session_id, message_id), reasons in self.answered_alerts.items():
                raised = pictures[0].sessions[session_id].alerts
                assert reasons == [each.reason for each in raised if each.message_id == message_id]
            assert all(worker.running for worker in self.workers), "a worker gave up"
            logs = "".join(program.output for program in self.programs)
            assert not any(line in logs for line in LINES), "a log quotes a message"
            return pictures
        except BaseException:
            for program in self.programs:
                print(f"--- process {program.pid}\n{program.output}")
            raise
        finally:
            for load in self.loads:
                load.finishing.set()
            for program in self.programs:
                program.kill()

    def kill_worker(self):
        self._wait_until_answering()  # Or the one that we kill may have no work in hand.
        self._take_worker().kill()
        self._start_worker()

    def add_worker(self):
        if len(self.workers) > 2:
            self._take_worker().stop()
        self._start_worker().wait_for_output("Worker ready")

    def stop_worker(self):
        self._take_worker().stop()
        if len(self.workers) < 2:
            self._start_worker()

    def freeze_worker(self):
        self._wait_until_answering()  # Or the one that we freeze may hold no partition.
        worker = self.random.choice(self.workers)
        worker.signal(signal.SIGSTOP)
        time.sleep(PAST_THE_SESSION_TIMEOUT)
        worker.signal(signal.SIGCONT)

    def kill_bridge(self):
        self.bridge.kill()
        self._start_bridge()

    def kill_broker(self):
        """In a cluster, the one that leads a partition of the messages."""
        self._wait_until_answering()
        place = self.random.choice(list(wait_until(self._replicated_partitions).values()))
        broker = self.kafka.brokers[place.leader - 1]
        broker.kill()
        # Long enough for a cluster to give up on the broker and elect other leaders.
        time.sleep(self.random.uniform(1, 4) if len(self.kafka.brokers) == 1 else 8)
        broker.start()

    def jump_clock(self):
        clock = self.clocks[self.random.choice(self.workers)]
        clock.write_text(str(self.random.choice((2, 5, 50)) * 3600))
        time.sleep(0.5)
        clock.write_text("0")

    def flood_with_large_records(self):
        records = [(f"large-{number}", TOO_LARGE) for number in range(20)]
        self.kafka.publish(self.kafka.topics.messages, records, {"compression.type": "zstd"})

    def send_bad_header(self):
        key = f"header-{self.random.randrange(10**9)}"
        value = json.dumps({"session_id": key, "role": "user", "content": LINES[0]})
        topic, record = self.kafka.topics.messages, (key.encode(), value.encode())
        partition = self.random.choice(list(wait_until(self._replicated_partitions)))
        asyncio.run(publish_bad_between_good(self.kafka, topic, partition, record))

    def change_bridge_settings(self):
        """As in a rolling restart, where the bridge is ahead of the workers."""
        self.bridge.stop()
        self._start_bridge(SENTIMENT_ENGINE__DECAY_FACTOR=str(self.random.uniform(0.1, 0.5)))

    def stop_all_workers(self):
        while self.workers:
            self._take_worker().stop()
        self._start_worker()
        self._start_worker()

    def add_partitions(self):
        """To the topics that others write to, with everything running."""
        for topic in (self.kafka.topics.messages, self.source):
            self.kafka.grow(len(wait_until(partial(self._replicated_partitions, topic))) + 1, topic)

    def add_partitions_under_backlog(self):
        """Sessions leave a backlog in their old partitions, and go on writing to new ones."""
        while self.workers:
            self._take_worker().stop()
        self._wait_for_backlog()
        self.add_partitions()
        self._start_worker()
        self._start_worker()

    def expire_logins(self):
        """Nothing else goes wrong while every login runs out, so no call may fail."""
        self._wait_until_answering()
        caller, until = self.loads[-1], time.monotonic() + LOGIN_SECONDS
        before = caller.outages
        wait_until(lambda: time.monotonic() > until)
        assert caller.outages == before, "a caller took a new login for an outage"

    def recreate_messages(self):
        """Deleting unread records loses them by definition, so the workers catch up first."""
        self._finish_load()
        self._settle()
        self.before_recreation += oracle.published(self.kafka)
        self._recreate(self.kafka.topics.messages)
        self._start_load()

    def recreate_changelog(self):
        """The workers rebuild it from the messages, so this must come before those are deleted."""
        self._recreate(self.kafka.topics.windows)
        self._finish_load()
        self._settle()
        self._start_load()

    def _shuffled(self, faults):
        faults = self.random.sample(faults, len(faults))
        in_order = (change for change in CHANGES_TO_TOPICS if change in faults)
        return [next(in_order) if fault in CHANGES_TO_TOPICS else fault for fault in faults]

    def _recreate(self, topic):
        """The service makes it again by itself."""
        admin, before = self.kafka.admin(), wait_until(lambda: self._topic_id(topic))
        admin.delete_topics([topic], operation_timeout=30)[topic].result()
        wait_until(lambda: self._topic_id(topic) not in (None, before))
        wait_until(lambda: self._replicated_partitions(topic))

    def _topic_id(self, topic):
        with suppress(KafkaException):
            admin = self.kafka.admin()
            return str(admin.describe_topics(TopicCollection([topic]))[topic].result().topic_id)
        return None

    def _wait_for_backlog(self):
        enough = sum(script.count for script in self.scripts) + 100
        wait_until(lambda: sum(script.count for script in self.scripts) >= enough)

    def _replicated_partitions(self, topic=None):
        with suppress(KafkaException, KeyError):
            admin = self.kafka.admin()
            topics = admin.list_topics(timeout=10).topics
            places = topics[topic or self.kafka.topics.messages].partitions
            if all(len(place.isrs) == len(self.kafka.brokers) for place in places.values()):
                return places
        return None

    def _wait_until_answering(self):
        for worker in self.workers:
            worker.wait_for_output("Worker ready")
        caller = self.loads[-1]
        enough = caller.answers + 10
        wait_until(lambda: caller.answers >= enough or not caller.is_alive(), self.patience)

    def _start(self, *args, clock=None, **variables):
        variables["SENTIMENT_ENGINE__HALF_LIFE_MS"] = str(CONFIG.half_life_ms)
        variables["SENTIMENT_TURN_EVENTS"] = "true"
        variables["SENTIMENT_SOURCES"] = json.dumps([SOURCE_MAPPING | {"topic": self.source}])
        program = Sentiment(*args, env=self.kafka.env | variables, clock=clock)
        self.programs.append(program)
        return program

    def _start_worker(self):
        clock = self.kafka.brokers[0].folder / f"clock-{len(self.programs)}"
        clock.write_text("0")
        self.workers.append(self._start("worker", clock=clock))
        self.clocks[self.workers[-1]] = clock
        return self.workers[-1]

    def _take_worker(self):
        return self.workers.pop(self.random.randrange(len(self.workers)))

    def _start_bridge(self, **variables):
        self.bridge = self._start("serve", "--port", self.port, **variables)
        self.bridge.wait_for_url(f"http://127.0.0.1:{self.port}/healthz")

    def _start_load(self):
        self.loads = [Publisher(self.kafka, script) for script in self.scripts]
        self.loads.append(Caller(f"http://127.0.0.1:{self.port}", self.caller_sessions))
        for load in self.loads:
            load.start()

    def _finish_load(self):
        for load in reversed(self.loads):
            load.finish()
        self.answers += self.loads[-1].answers
        self.answered_alerts |= self.loads[-1].alerts

    def _register_pattern(self):
        pattern = {"name": "zorp", "patterns": ["zorp"], "dimension": "fatigue", "alert": True}
        change = json.dumps({"name": "zorp", "pattern": pattern})
        self._wait_for_backlog()  # So that some records come before it.
        self.kafka.publish(self.kafka.topics.patterns, [("zorp", change)])

    def recalibrate(self):
        weights = {"frustration": {"swearing": round(self.random.uniform(0, 2), 2)}}
        thresholds = {"urgency": {"enter": round(self.random.uniform(0.5, 0.99), 2)}}
        entry = json.dumps({"calibration": {"weights": weights, "thresholds": thresholds}})
        self._wait_until_answering()  # The broker may only just have come back.
        self.kafka.publish(self.kafka.topics.patterns, [(CALIBRATION_KEY, entry)])

    def _settle(self):
        deadline = time.monotonic() + self.patience
        while True:
            wait_until(self._is_all_read, self.patience, interval=0.5)
            records = self.before_recreation + oracle.published(self.kafka)
            expected, actual = (
                oracle.expect(self.kafka, records, CONFIG),
                oracle.observe(self.kafka),
            )
            if not (found := oracle.differences(expected, actual)):
                return expected, actual
            report = f"{len(found)} differences:\n" + "\n".join(found[:5])
            assert time.monotonic() < deadline, report

    def _is_all_read(self):
        """Comparing is costly, so it waits until the workers say that they have read everything."""
        return self._is_committed(self.kafka.topics.messages)

    def _is_committed(self, topic):
        names = self.kafka.topics
        name = names.source_group(topic) if topic == self.source else names.workers_group
        with (
            closing(Consumer(self.kafka.confluent | {"group.id": name})) as group,
            suppress(KafkaException),
        ):
            numbers = range(self.kafka.partition_count(topic))
            commits = group.committed([TopicPartition(topic, n) for n in numbers], 10)
            return all(c.offset >= group.get_watermark_offsets(c, 10)[1] for c in commits)
        return False

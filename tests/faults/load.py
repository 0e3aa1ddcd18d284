"""Traffic from producers that share no code with ours, and from a caller of the bridge."""

import json
import random
import threading
import time
from itertools import count

import httpx2
from confluent_kafka import KafkaException, Producer

from sentiment_streams.clock import now_ms
from sentiment_streams.sessions.alerts import STALE_AFTER_MS
from tests.support.kafka import TOKEN

LINES = (
    "still broken, this is the third time. wtf",
    "why did you delete my tests again?!",
    "thanks, that works now",
    "haha nice one 😂",
    "I wonder how the scheduler decides that. Why does it work?",
    "I'm exhausted, it has been a long day",
    "production is down, I need this right now",
    "Please add a test for the parser.",
    "This one is a zorp.",
    "Could I talk to a human, please?",
    "Sorry, I didn't understand that.",
)
ACTIONS = ("interrupt", "refusal", "tool_failure")
BAD_RECORDS = (b"still broken", b"\xff\xfe\x00", b"[]", b'{"role": "user"}', b"[" * 5000, None)
TOO_LARGE = json.dumps({"role": "user", "content": "again " * 100_000}).encode()
JAVA = {"partitioner": "murmur2_random"}
PRODUCERS = {
    "plain": JAVA,
    "gzip": JAVA | {"compression.type": "gzip"},
    "snappy": JAVA | {"compression.type": "snappy"},
    "lz4-crc32": {"compression.type": "lz4"},
    "zstd-crc32": {"compression.type": "zstd"},
    "keyless": {"sticky.partitioning.linger.ms": 0},
    "transactional": JAVA | {"transaction.timeout.ms": 10_000},
}
SOURCE_PRODUCERS = {
    "source-keyed": {"compression.type": "lz4"},
    "source-keyless": {"sticky.partitioning.linger.ms": 0},
    "source-transactional": {"transaction.timeout.ms": 10_000},
}
SOURCE_MAPPING = {
    "session_id": "chat.id",
    "role": "author.type",
    "content": "body.text",
    "id": "ref",
    "labels": {"tenant": "org"},
    "filter": "kind != 'typing'",
}
_SESSIONS_AT_ONCE = 12
_RECORDS_PER_BURST = 5
_BURST_SECONDS = 0.25


def source_topic(kafka):
    return f"support.{kafka.prefix}"


class Load(threading.Thread):
    """Runs until `finish`. A failure is raised there, rather than lost with the thread."""

    def __init__(self):
        super().__init__(daemon=True)
        self.finishing = threading.Event()
        self._error = None

    def run(self):
        try:
            self.work()
        except BaseException as error:
            self._error = error

    def finish(self):
        self.finishing.set()
        self.join(120)
        assert not self.is_alive(), f"{self} is stuck"
        if self._error:
            raise self._error


class Publisher(Load):
    def __init__(self, kafka, script):
        super().__init__()
        self._script = script
        self._topic = kafka.topics.messages if script.name in PRODUCERS else source_topic(kafka)
        self._options = kafka.confluent | (PRODUCERS | SOURCE_PRODUCERS)[script.name]
        self._options |= {"enable.idempotence": True, "log_level": 0, "linger.ms": 20}
        self._options |= {"reconnect.backoff.max.ms": 500}
        # So that a session moves to a new partition soon after the topic grows.
        self._options |= {"topic.metadata.refresh.interval.ms": 1000}
        if script.name.endswith("transactional"):
            self._options["transactional.id"] = f"{kafka.prefix}-{script.name}"

    def work(self):
        if "transactional.id" in self._options:
            return self._publish_transactions()
        producer = Producer(self._options)
        while not self.finishing.wait(_BURST_SECONDS):
            self._publish(producer)
        assert producer.flush(60) == 0
        return None

    def _publish(self, producer):
        for _ in range(_RECORDS_PER_BURST):
            key, value = self._script.next_record()
            headers, timestamp = self._script.next_headers(), self._script.next_timestamp()
            producer.produce(self._topic, value, key, headers=headers, timestamp=timestamp)
        producer.poll(0)

    def _publish_transactions(self):
        producer = None
        while not self.finishing.wait(_BURST_SECONDS) or producer is None:
            try:
                if producer is None:
                    producer = Producer(self._options)
                    producer.init_transactions(10)  # Which also aborts one that was left open.
                producer.begin_transaction()
                self._publish(producer)
                producer.flush(10)
                if self._script.random.random() < 0.3:
                    producer.abort_transaction(10)
                else:
                    producer.commit_transaction(10)
            except KafkaException:
                producer = None


class Script:
    """What one producer says. Its sessions end as it goes, so no later record hides a fault."""

    def __init__(self, name, seed):
        self.name, self.random = name, random.Random(f"{seed} {name}")
        self._numbers = count()
        self._sessions = [self._new_session() for _ in range(_SESSIONS_AT_ONCE)]
        self._previous = None
        self.count = 0

    def _new_session(self):
        return f"{self.name}-{next(self._numbers)}"

    def next_record(self):
        self.count += 1
        slot = self.random.randrange(_SESSIONS_AT_ONCE)
        if self.random.random() < 0.07:
            self._sessions[slot] = self._new_session()
        session_id = self._sessions[slot]
        roll = self.random.random()
        if roll < 0.02:
            return session_id, self.random.choice(BAD_RECORDS)
        if roll > 0.05 or not self._previous:
            key = None if self.name.endswith("keyless") else session_id
            self._previous = key, json.dumps(self._fields(session_id))
        return self._previous

    def next_headers(self):
        if self.random.random() < 0.5:
            return None
        return {"traceparent": f"00-{next(self._numbers) + 1:032x}-{'1' * 16}-01"}

    def next_timestamp(self):
        """Zero leaves it to the producer."""
        return 0

    def _fields(self, session_id):
        return self._own_fields() | {"session_id": session_id}

    def _own_fields(self):
        roll = self.random.random()
        if roll < 0.02:
            return {"type": "reset"}
        if roll < 0.03:
            return {"type": "feedback", "verdict": "wrong", "actual": "playful"}
        if roll < 0.08:
            fields = {"type": "action", "action": self.random.choice(ACTIONS)}
        else:
            fields = {"role": "assistant" if roll < 0.25 else "user"}
            fields["content"] = self.random.choice(LINES)
            if self.random.random() < 0.3:
                fields["labels"] = {"tenant": self.random.choice("abc")}
        if self.random.random() < 0.5:
            fields["id"] = f"m{next(self._numbers)}"
        if self.random.random() < 0.5:
            fields["timestamp"] = now_ms() + self.random.choice(
                (0, 0, -5000, -STALE_AFTER_MS - 1000, 10**9)
            )
        return fields


class SourceScript(Script):
    """In another system's shape, with timestamps that are wrong, equal or out of order."""

    def __init__(self, name, seed):
        super().__init__(name, seed)
        self._started_at = now_ms()

    def next_timestamp(self):
        return self.random.choice((0, 0, 1, self._started_at, now_ms() - 400_000, now_ms() + 10**9))

    def _fields(self, session_id):
        fields = self._own_fields()
        return {
            "kind": "message" if "role" in fields else "typing",
            "chat": {"id": session_id},
            "author": {"type": "customer" if fields.get("role") == "user" else "bot"},
            "body": {"text": fields.get("content")},
            "ref": fields.get("id"),
            "org": fields.get("labels", {}).get("tenant"),
        }


class Caller(Load):
    """Posts to the bridge and reads back. An error is allowed; a wrong count never is."""

    def __init__(self, url, numbers):
        super().__init__()
        self._url, self._numbers = url, numbers
        self.answers = self.outages = 0
        self.alerts = {}
        """The reasons that each push was answered with, by its session and its id."""

    def work(self):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        with httpx2.Client(base_url=self._url, headers=headers, trust_env=False) as self._http:
            while not self.finishing.is_set():
                session_id = f"caller-{next(self._numbers)}"
                for size in range(1, 11):
                    message = {"role": "user", "content": LINES[size % len(LINES)], "id": size}
                    message["session_id"] = session_id
                    answer = self._call("POST", "/v1/messages", message)
                    assert answer["state"]["window_size"] == size
                    self.alerts[session_id, str(size)] = [a["reason"] for a in answer["alerts"]]
                    self.finishing.wait(0.05)
                    answer = self._call("GET", f"/v1/sessions/{session_id}")
                    assert answer["state"]["window_size"] == size

    def _call(self, method, path, body=None):
        while True:
            try:
                response = self._http.request(method, path, json=body, timeout=30)
            except httpx2.TransportError:
                response = None
            if response is not None and response.status_code not in (503, 504):
                self.answers += 1
                return response.raise_for_status().json()
            self.outages += response is not None and "is not answering" in response.text
            time.sleep(0.2)

"""examples/strategy_alerts.py on real Kafka, fed by librdkafka."""

import asyncio
import json
import signal
import sys
from contextlib import closing
from pathlib import Path

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from sentiment_streams.kafka.topics import ensure_topics
from tests.support.events import ASKS_FOR_HUMAN, HURRIED, TRACEPARENT, validate
from tests.support.processes import PATIENCE_SECONDS, Program, Sentiment
from tests.support.service import ANGRY, CALM
from tests.support.webhook import webhook_server

PAGER = Path(__file__).parents[2] / "examples" / "strategy_alerts.py"

pytestmark = pytest.mark.integration


@pytest.fixture
def webhook():
    with webhook_server(failures=1) as started:
        yield started


def said(message_id, content, **fields):
    return {"role": "user", "content": content, "id": message_id, **fields}


def test_each_alert_is_paged_once(kafka, webhook):
    url, calls = webhook
    asyncio.run(ensure_topics(kafka.settings(partitions=1)))
    producer = Producer(kafka.confluent)

    def produce(session_id, *records):
        for record in records:
            validate("messages", record)
            headers = {"traceparent": TRACEPARENT}
            producer.produce(kafka.topics.messages, json.dumps(record), session_id, headers=headers)
        assert producer.flush(PATIENCE_SECONDS) == 0

    def paged():
        return [body["message_id"] for body, _ in calls]

    pager = [sys.executable, PAGER, url]
    env = kafka.env | {"no_proxy": "127.0.0.1", "SENTIMENT_PARTITIONS": "1"}
    with Sentiment("worker", env=env | {"SENTIMENT_TURN_EVENTS": "true"}):
        with Program(*pager, env=env) as first:
            produce("calm", said("c1", CALM), {"type": "action", "action": "interrupt"})
            produce("ana", said("a1", HURRIED, labels={"tenant": "acme"}), said("a2", ANGRY))
            produce("ana", said("a2", ANGRY), said("a3", ASKS_FOR_HUMAN))
            first.wait_until(lambda: "a3" in paged())

            # A worker that crashes may send an event again.
            events = kafka.read(kafka.topics.alerts)
            kafka.publish(kafka.topics.alerts, [(event.key(), event.value()) for event in events])
            calmed = {"type": "feedback", "verdict": "wrong", "actual": "calm"}
            produce("ana", calmed, {"type": "reset"}, said("a4", ANGRY), {"type": "reset"})
            first.wait_until(lambda: "a4" in paged())
            first.wait_until(lambda: has_committed_all(kafka))
            first.signal(signal.SIGINT)
            assert first.wait() == 0
        produce("bo", said("b1", ANGRY))
        with Program(*pager, env=env) as second:
            second.wait_until(lambda: "b1" in paged())

    assert paged() == ["a2", "a3", "a4", "b1"]
    body, headers = calls[1]
    assert (body["session_id"], body["tenant"], body["reason"]) == ("ana", "acme", "wants_human")
    assert (headers["traceparent"], headers["Idempotency-Key"]) == (TRACEPARENT, body["event_id"])
    for channel in ("state", "strategy", "alerts", "turns"):
        events = kafka.read(getattr(kafka.topics, channel))
        assert events
        for event in events:
            validate(channel, json.loads(event.value()))


def test_a_pager_takes_its_own_reasons_and_leaves_the_others_for_another(kafka, webhook):
    url, calls = webhook
    asyncio.run(ensure_topics(kafka.settings(partitions=1)))
    blank = {"session_id": "ana", "message_id": None, "cause": None, "traceparent": None}
    alerts = [
        blank | {"event_id": reason, "reason": reason, "labels": {}}
        for reason in ("angry", "chargeback", "wants_human", "stuck")
    ]
    kafka.publish(kafka.topics.alerts, [(b"ana", json.dumps(each).encode()) for each in alerts])

    pager, env = [sys.executable, PAGER, url], kafka.env | {"no_proxy": "127.0.0.1"}
    with Program(*pager, "--reason", "wants_human", "--reason", "chargeback", env=env) as paging:
        paging.wait_until(lambda: calls)
        paging.wait_until(lambda: has_committed_all(kafka, "pager.chargeback.wants_human"))
    assert [body["reason"] for body, _ in calls] == ["chargeback", "wants_human"]

    with Program(*pager, "--reason", "angry", env=env) as paging:
        paging.wait_until(lambda: len(calls) > 2)
    assert [body["reason"] for body, _ in calls[2:]] == ["angry"]


def has_committed_all(kafka, group="pager"):
    consumer = Consumer(kafka.confluent | {"group.id": f"{kafka.prefix}.{group}"})
    with closing(consumer):
        [place] = consumer.committed([TopicPartition(kafka.topics.alerts, 0)], PATIENCE_SECONDS)
        return place.offset == consumer.get_watermark_offsets(place, PATIENCE_SECONDS)[1]

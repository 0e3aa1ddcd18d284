"""With a short window, search the broker's own files for what should be gone."""

import json
import uuid
from contextlib import suppress

import pytest
from confluent_kafka.admin import NewTopic

from sentiment_streams.clock import now_ms
from tests.support.commands import sentiment
from tests.support.kafka import unpacked_bytes
from tests.support.processes import Sentiment, wait_until
from tests.support.service import ANGRY, CALM, start_service

pytestmark = pytest.mark.integration

SETTINGS = {
    "SENTIMENT_ENGINE__MAX_AGE_MS": "6000",
    "SENTIMENT_PARTITIONS": "1",
    "SENTIMENT_REPLY_TIMEOUT_MS": "60000",
}


def topics_holding(kafka, text, prefix=""):
    """Over all topics, Kafka's own included. Indexes are large, and hold only offsets and times."""
    found = set()
    for path in (kafka.brokers[0].folder / "data").glob(f"{prefix}*/*"):
        with suppress(FileNotFoundError):
            if "index" not in path.name and text.encode() in unpacked_bytes(path):
                found.add(path.parent.name.rpartition("-")[0])
    return found


@pytest.mark.parametrize("busy", [False, True], ids=["idle", "busy"])
def test_words_and_moods_leave_the_disk_while_patterns_and_feedback_stay(kafka, busy):
    env, topics = kafka.env | SETTINGS, kafka.topics
    word, refused_word, session, pattern = (uuid.uuid4().hex for _ in range(4))
    extractor = {"name": "mine", "patterns": [pattern], "dimension": "urgency"}

    def wait_for(text, *holders):
        # Searching other tests' topics too can take longer than the window lasts.
        wait_until(lambda: topics_holding(kafka, text, kafka.prefix) == set(holders))

    with Sentiment("worker", env=env) as worker, start_service(env=env) as service:
        worker.wait_for_output("Worker ready")
        kafka.publish(
            topics.patterns, [(pattern, json.dumps({"name": "mine", "pattern": extractor}))]
        )

        service.push(f"{ANGRY} {word}", session)
        verdict = {"session_id": session, "verdict": "right"}
        service.http.post("/v1/feedback", json=verdict).raise_for_status()
        wait_for(word, topics.messages)
        events = topics.state, topics.strategy, topics.alerts
        wait_for(session, topics.messages, topics.windows, *events)

        refused = json.dumps({"role": refused_word, "content": refused_word})
        kafka.publish(topics.messages, [(None, refused)])
        wait_for(refused_word, topics.messages, topics.dead_letters)

        def forgotten():
            if busy:
                service.push(CALM, "someone-else")
                kafka.publish(topics.messages, [("someone-else", "not JSON")])
            return not any(topics_holding(kafka, text) for text in (word, refused_word, session))

        wait_until(forgotten, interval=0.3)

        assert session not in service.http.get("/v1/sessions").json()["sessions"]
        assert len(service.http.get("/v1/feedback").json()["feedback"]) == 1
        assert topics_holding(kafka, pattern) == {topics.patterns}
        logs = worker.output + service.program.output + kafka.brokers[0].log_file.read_text()
        assert word not in logs
        assert refused_word not in logs


def test_a_forgotten_phrase_leaves_the_disk_once_it_cannot_be_replayed(kafka, monkeypatch):
    env, topic = kafka.env | SETTINGS, kafka.topics.patterns
    # As an earlier release made it.
    earlier = {"retention.ms": "-1", "message.timestamp.type": "LogAppendTime"}
    client = kafka.admin()
    client.create_topics([NewTopic(topic, 1, config=earlier)])[topic].result()
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert "cleanup.policy=delete" in sentiment("topics").stdout
    sentiment("topics", "--fix")

    forgotten, kept = uuid.uuid4().hex, uuid.uuid4().hex
    with Sentiment("worker", env=env):
        with start_service(env=env) as service:
            for phrase in (forgotten, kept):
                taught = {"phrase": phrase, "mood": "tired"}
                service.http.post("/v1/phrases", json=taught).raise_for_status()
            before_ms = now_ms()
            service.http.delete("/v1/phrases", params={"phrase": forgotten}).raise_for_status()
            wait_until(lambda: not topics_holding(kafka, forgotten, kafka.prefix), interval=0.3)
            assert now_ms() > before_ms + int(SETTINGS["SENTIMENT_ENGINE__MAX_AGE_MS"])

        with start_service(env=env) as service:
            assert service.http.get("/v1/phrases").json()["phrases"] == [taught]
            assert "left out" not in service.program.output

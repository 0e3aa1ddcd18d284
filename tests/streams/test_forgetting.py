"""With a short window, search the broker's own files for what should be gone."""

import json
from contextlib import suppress

import pytest

from tests.support.kafka import kafka  # noqa: F401
from tests.support.processes import Sentiment, wait_until
from tests.support.service import ANGRY, CALM, start_service

pytestmark = pytest.mark.integration

WINDOW_MS = 6000
WORDS = "the zanzibar invoices"
SESSION = "session-of-quentin"


def topics_holding(kafka, text):
    found = set()
    for path in (kafka.brokers[0].folder / "data").glob(f"{kafka.prefix}.*/*"):
        with suppress(FileNotFoundError):
            if text.encode() in path.read_bytes():
                found.add(path.parent.name.rpartition("-")[0])
    return found


@pytest.mark.parametrize("busy", [False, True], ids=["idle", "busy"])
def test_words_and_moods_leave_the_disk_while_patterns_and_feedback_stay(kafka, busy):
    env = kafka.env | {"SENTIMENT_ENGINE__MAX_AGE_MS": str(WINDOW_MS), "SENTIMENT_PARTITIONS": "1"}
    topics = kafka.topics
    with Sentiment("worker", env=env) as worker, start_service(env=env) as service:
        worker.wait_for_output("Worker ready")
        kafka.publish(topics.patterns, [("kept-pattern", None)])
        kafka.publish(topics.messages, [(SESSION, json.dumps({"role": WORDS, "content": WORDS}))])
        service.push(f"{ANGRY}: {WORDS}", SESSION)
        verdict = {"session_id": SESSION, "verdict": "right"}
        service.http.post("/v1/feedback", json=verdict).raise_for_status()

        assert topics_holding(kafka, "zanzibar") == {topics.messages, topics.dead_letters}
        assert topics_holding(kafka, SESSION) == {
            *(topics.messages, topics.dead_letters),
            *(topics.windows, topics.state, topics.strategy),
        }

        def forgotten():
            if busy:
                service.push(CALM, "someone-else")
                kafka.publish(topics.messages, [("someone-else", "not JSON")])
            return not topics_holding(kafka, SESSION) and not topics_holding(kafka, "zanzibar")

        wait_until(forgotten, interval=0.3)

        assert SESSION not in service.http.get("/v1/sessions").json()["sessions"]
        assert len(service.http.get("/v1/feedback").json()["feedback"]) == 1
        assert topics_holding(kafka, "kept-pattern") == {topics.patterns}
        logs = worker.output + service.program.output + kafka.brokers[0].log_file.read_text()
        assert "zanzibar" not in logs

"""What counting adds to each message of a worker, in processor time.

python -m bench.metrics CHATS.jsonl.gz...
"""

import sys
import time
from dataclasses import replace
from itertools import count, islice
from unittest.mock import patch

from prometheus_client import CollectorRegistry

from sentiment_engine import Engine
from sentiment_history.transcripts import read_conversations
from sentiment_streams.metrics import Metrics
from sentiment_streams.sessions.live_sessions import LiveSessions, PackedRows
from sentiment_streams.sessions.row import Origin
from sentiment_streams.settings import Settings

MESSAGES = 7_500
"""About a second's work for a worker, which is what the histograms' sampling goes by."""
BATCH = 500
START_MS = 1_767_225_600_000
CASES = {
    "mood metrics off": {},
    "mood metrics on": {"mood_metrics": True},
    "with two labels and a holdout": {
        "mood_metrics": True,
        "metric_labels": ["tenant", "model"],
        "hint_holdout": 0.5,
    },
}


def user_messages(files):
    conversations = (each for file in files for each in read_conversations(file))
    for number, conversation in enumerate(conversations):
        own = {"session_id": str(number), "labels": {"tenant": str(number % 20), "model": "m"}}
        for message in conversation.messages:
            if message.role == "user":
                yield replace(message, timestamp=None, **own)


def microseconds(outcomes, settings):
    metrics = Metrics(CollectorRegistry(), settings)
    with patch("time.monotonic", count(1, 1 / MESSAGES).__next__):
        started = time.process_time()
        for start in range(0, len(outcomes), BATCH):
            for outcome in outcomes[start : start + BATCH]:
                metrics.count(outcome)
            metrics.flush()
            metrics.latency(0.03, BATCH)
        return (time.process_time() - started) / len(outcomes) * 1e6


if __name__ == "__main__":
    engine = Engine()
    sessions = LiveSessions(PackedRows({}), engine.config.max_age_ms)
    outcomes = [
        sessions.apply(engine, message, Origin(0, n, START_MS + n), 0.5)
        for n, message in enumerate(islice(user_messages(sys.argv[1:]), MESSAGES))
    ]
    outcomes *= MESSAGES // len(outcomes)
    for name, values in CASES.items():
        settings = Settings(kafka="127.0.0.1:9092", **values)
        print(f"{name}: {min(microseconds(outcomes, settings) for _ in range(5)):.1f} µs a message")

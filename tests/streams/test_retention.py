import math

import pytest

from sentiment_streams.kafka.retention import Cluster, in_words, lifetime
from sentiment_streams.kafka.topic_plan import plan
from sentiment_streams.settings import Settings

MINUTE_MS = 60_000
WINDOW_MS = Settings().engine.max_age_ms
PLANNED = {topic.name: topic.settings() for topic in plan(Settings(), {})}
WORDS, ROWS = PLANNED["sentiment.messages"], PLANNED["sentiment.windows"]


@pytest.mark.parametrize(
    ("config", "cluster", "minutes_past_window"),
    [
        (WORDS, Cluster(), 11),
        (ROWS, Cluster(), 11),
        (WORDS, Cluster(check_interval_ms=60 * MINUTE_MS), 66),
        ({**ROWS, "delete.retention.ms": str(60 * MINUTE_MS)}, Cluster(), 66),
        ({**ROWS, "cleanup.policy": "delete", "max.compaction.lag.ms": "-1"}, Cluster(), 11),
        ({**WORDS, "retention.ms": "-1"}, Cluster(), math.inf),
        ({**WORDS, "cleanup.policy": "compact"}, Cluster(), math.inf),
    ],
)
def test_a_lifetime_adds_up_every_delay(config, cluster, minutes_past_window):
    found = lifetime(config, cluster)
    assert (found.ms, found.doubt) == (WINDOW_MS + minutes_past_window * MINUTE_MS, None)


@pytest.mark.parametrize("key", ["retention.ms", "segment.ms", "file.delete.delay.ms"])
def test_a_setting_that_is_not_reported_leaves_only_an_estimate(key):
    found = lifetime({k: v for k, v in WORDS.items() if k != key}, Cluster())
    assert key in found.doubt
    assert str(found).startswith("an estimated")


def test_a_time_in_words_is_never_less_than_it_is():
    assert in_words(25 * 60 * MINUTE_MS + 1) == "1 d 1 h 1 min"


def test_a_week_before_compaction_is_not_taken_as_a_deadline():
    express = ROWS | {"max.compaction.lag.ms": str(7 * 24 * 60 * MINUTE_MS)}
    assert "MSK Express" in lifetime(express, Cluster()).doubt

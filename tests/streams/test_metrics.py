from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import CollectorRegistry, Histogram, generate_latest

from sentiment_engine import Engine, Message, Signal
from sentiment_streams.metrics import Metrics
from sentiment_streams.metrics.mood import FLAP_MS
from sentiment_streams.records import Feedback, StrategyEvent
from sentiment_streams.settings import Settings
from tests.support.service import ANGRY, start_service

READING = Engine().analyze([Message("user", "Please rename the column.")])


def reading(style="neutral", **scores):
    strategy = replace(READING.strategy, style=style)
    return replace(READING, state=replace(READING.state, **scores), strategy=strategy)


def change(session_id, previous, style, at):
    return StrategyEvent("id", session_id, reading(style).strategy, previous, at)


@pytest.fixture
def registry():
    return CollectorRegistry()


@pytest.fixture
def metrics(registry):
    return Metrics(registry, Settings())


@given(st.lists(st.floats(0, 1) | st.sampled_from([0, 0.1, 0.3, 0.7, 1])))
def test_distributions_equal_those_of_prometheus_client(scores):
    ours = CollectorRegistry()
    metrics = Metrics(ours, Settings())
    theirs = Histogram("theirs", "", buckets=[n / 10 for n in range(11)], registry=None)
    for score in scores:
        metrics.message("main", "read", reading(fatigue=score))
        theirs.observe(score)

    [family] = theirs.collect()
    for sample in family.samples:
        if not sample.name.endswith("_created"):
            name = sample.name.replace("theirs", "sentiment_dimension_score")
            labels = {"dimension": "fatigue", **sample.labels}
            assert ours.get_sample_value(name, labels) == pytest.approx(sample.value)


def test_only_messages_that_were_read_enter_the_distributions(registry, metrics):
    for turn in ("read", "unreadable", "paste", "assistant", "machine"):
        metrics.message("main", turn, reading())

    assert registry.get_sample_value("sentiment_confidence_count") == 1
    assert registry.get_sample_value("sentiment_messages_total", {"turn": "unreadable"}) == 1
    assert registry.get_sample_value("sentiment_records_total", {"kind": "message"}) == 5


@pytest.mark.parametrize(("after", "outcome"), [(0.4, "fell"), (0.82, "same"), (0.95, "rose")])
def test_a_concise_turn_is_judged_by_the_same_persons_next_message(
    registry, metrics, after, outcome
):
    metrics.message("ann", "read", reading("concise", frustration=0.8))
    metrics.message("ann", "assistant", reading("concise", frustration=0.1))
    metrics.message("bob", "read", reading(frustration=0.0))
    metrics.message("ann", "read", reading(frustration=after))
    metrics.message("ann", "read", reading(frustration=0.0))

    for name in ("fell", "same", "rose"):
        count = registry.get_sample_value("sentiment_after_concise_total", {"frustration": name})
        assert count == (name == outcome)


@pytest.mark.parametrize(
    ("session_id", "gap_ms", "forgotten", "flaps"),
    [
        ("ann", FLAP_MS, [], 1),
        ("ann", FLAP_MS + 1, [], 0),
        ("bob", 1, [], 0),
        ("ann", 1, ["ann"], 0),
    ],
)
def test_flapping_is_a_quick_return_to_a_strategy(
    registry, metrics, session_id, gap_ms, forgotten, flaps
):
    metrics.event(change("ann", "neutral", "concise", 0))
    metrics.event(change("ann", "concise", "neutral", 1000))
    for name in forgotten:
        metrics.forget(name)
    metrics.event(change(session_id, "neutral", "concise", 1000 + gap_ms))

    value = registry.get_sample_value
    assert value("sentiment_strategy_flaps_total", {"style": "concise"}) == flaps
    assert value("sentiment_strategy_flaps_total", {"style": "neutral"}) == 0
    assert value("sentiment_strategy_transitions_total", {"from": "neutral", "to": "concise"}) == 2


@pytest.mark.parametrize(("score", "band"), [(0, "0.0-0.2"), (0.6, "0.6-0.8"), (1, "0.8-1.0")])
def test_a_verdict_counts_in_the_band_of_each_score(registry, metrics, score, band):
    metrics.feedback(Feedback("wrong", "calm", "concise", {"frustration": score}, {}, {}))

    labels = {"dimension": "frustration", "band": band, "verdict": "wrong"}
    assert registry.get_sample_value("sentiment_feedback_scores_total", labels) == 1


def test_ever_new_extractor_names_do_not_make_ever_new_series(registry, metrics):
    for number in range(150):
        metrics.message("main", "read", reading(signals=(Signal(f"name-{number}", 1, 1),)))

    assert registry.get_sample_value("sentiment_signal_score_count", {"signal": "other"}) == 50


def test_without_mood_metrics_an_outburst_and_a_calm_turn_look_the_same():
    def scrape(style, score):
        registry = CollectorRegistry()
        metrics = Metrics(registry, Settings(mood_metrics=False))
        metrics.message("main", "read", reading(style, frustration=score))
        metrics.event(change("main", "neutral", style, 0))
        metrics.feedback(Feedback("right", None, style, {"frustration": score}, {}, {}))
        return [line for line in generate_latest(registry).splitlines() if b"_created" not in line]

    assert scrape("concise", 0.9) == scrape("matched", 0.0)


@pytest.mark.parametrize("mood_metrics", ["true", "false"])
def test_a_service_reports_no_session_and_no_text(mood_metrics):
    with start_service(env={"SENTIMENT_MOOD_METRICS": mood_metrics}) as service:
        service.push(f"{ANGRY} zanzibar", "zanzibar")
        service.read("zanzibar")
        service.http.get("/zanzibar")
        scraped = service.http.get("/metrics").raise_for_status().text

    assert "zanzibar" not in scraped
    assert "\nsentiment_sessions 1.0" in scraped
    assert ("concise" in scraped) == ("frustration" in scraped) == (mood_metrics == "true")

from dataclasses import replace

import pytest
from prometheus_client import CollectorRegistry, generate_latest

from sentiment_engine import Engine, Message, Signal
from sentiment_streams.metrics import Metrics, mood
from sentiment_streams.metrics.mood import FLAP_MS, SCORED_PER_SECOND
from sentiment_streams.records import Feedback, StrategyEvent, Trigger
from sentiment_streams.sessions.row import Row
from sentiment_streams.sessions.step import Outcome
from sentiment_streams.settings import Settings
from tests.support.service import ANGRY, start_service

READING = Engine().analyze([Message("user", "Please rename the column.")])


def reading(style="neutral", **scores):
    strategy = replace(READING.strategy, style=style)
    return replace(READING, state=replace(READING.state, **scores), strategy=strategy)


def outcome(answer=READING, taken_as="read", **fields):
    return Outcome(row=Row(born=0), events=[], reading=answer, taken_as=taken_as, **fields)


def change(session_id, previous, style, at):
    return StrategyEvent(
        event_id="id",
        session_id=session_id,
        trigger=Trigger(0, 1, None),
        strategy=reading(style).strategy,
        previous_style=previous,
        timestamp=at,
    )


@pytest.fixture
def registry():
    return CollectorRegistry()


@pytest.fixture
def metrics(registry):
    return Metrics(registry, Settings())


def test_a_busy_second_is_sampled_for_the_distributions_and_counted_in_full(
    registry, metrics, monkeypatch
):
    for second in (1.0, 2.0):
        monkeypatch.setattr(mood.time, "monotonic", lambda now=second: now)
        for _ in range(SCORED_PER_SECOND + 50):
            metrics.step("main", outcome(reading(fatigue=0.25)))

    value = registry.get_sample_value
    fatigue = {"dimension": "fatigue"}
    assert value("sentiment_dimension_score_bucket", {**fatigue, "le": "0.2"}) == 0
    assert value("sentiment_dimension_score_count", fatigue) == 2 * SCORED_PER_SECOND
    turns = value("sentiment_strategy_turns_total", {"style": "neutral"})
    assert turns == 2 * SCORED_PER_SECOND + 100


def test_only_messages_that_were_read_enter_the_distributions(registry, metrics):
    for turn in ("read", "unreadable", "paste", "assistant", "machine"):
        metrics.step("main", outcome(taken_as=turn))

    assert registry.get_sample_value("sentiment_confidence_count") == 1
    assert registry.get_sample_value("sentiment_messages_total", {"turn": "unreadable"}) == 1
    assert registry.get_sample_value("sentiment_records_total", {"kind": "message"}) == 5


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
    metrics.timer([change("ann", "neutral", "concise", 0)], [])
    metrics.timer([change("ann", "concise", "neutral", 1000)], [])
    metrics.timer([], forgotten)
    metrics.timer([change(session_id, "neutral", "concise", 1000 + gap_ms)], [])

    value = registry.get_sample_value
    assert value("sentiment_strategy_flaps_total", {"style": "concise"}) == flaps
    assert value("sentiment_strategy_flaps_total", {"style": "neutral"}) == 0
    assert value("sentiment_strategy_transitions_total", {"from": "neutral", "to": "concise"}) == 2


@pytest.mark.parametrize(("score", "band"), [(0, "0.0-0.2"), (0.6, "0.6-0.8"), (1, "0.8-1.0")])
def test_a_verdict_counts_in_the_band_of_each_score(registry, metrics, score, band):
    verdict = Feedback("wrong", "calm", "concise", {"frustration": score}, {}, {})
    metrics.step("main", outcome(taken_as="feedback", feedback=verdict))

    labels = {"dimension": "frustration", "band": band, "verdict": "wrong"}
    assert registry.get_sample_value("sentiment_feedback_scores_total", labels) == 1


def test_ever_new_extractor_names_do_not_make_ever_new_series(registry, metrics):
    for number in range(150):
        metrics.step("main", outcome(reading(signals=(Signal(f"name-{number}", 1, 1),))))

    assert registry.get_sample_value("sentiment_signal_score_count", {"signal": "other"}) == 50


def test_without_mood_metrics_an_outburst_and_a_calm_turn_look_the_same():
    def scrape(style, score):
        registry = CollectorRegistry()
        metrics = Metrics(registry, Settings(mood_metrics=False))
        metrics.step("main", outcome(reading(style, frustration=score)))
        metrics.timer([change("main", "neutral", style, 0)], [])
        verdict = Feedback("right", None, style, {"frustration": score}, {}, {})
        metrics.step("main", outcome(taken_as="feedback", feedback=verdict))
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

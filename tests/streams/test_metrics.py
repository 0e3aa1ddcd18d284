import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from sentiment_engine import Engine, Message, Signal
from sentiment_streams.metrics import Metrics, mood_metrics, new_registry
from sentiment_streams.metrics.mood_metrics import FLAP_MS, SCORED_PER_SECOND
from sentiment_streams.metrics.sharing import share_metrics
from sentiment_streams.metrics.stream import (
    MAX_LABEL_COMBINATIONS,
    MAX_VALUES_PER_LABEL,
    CappedLabels,
)
from sentiment_streams.records import ActionRecord, Feedback, FeedbackRecord, StrategyEvent, Trigger
from sentiment_streams.sessions.live_sessions import LiveSessions, PackedRows
from sentiment_streams.sessions.row import Origin
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import Outcome
from sentiment_streams.settings import Settings, SettingsError, load_settings
from tests.support.events import ASKS_FOR_HUMAN
from tests.support.service import ANGRY, CALM, start_service

START_MS = 1_800_000_000_000
READING = Engine().analyze([Message("user", "Please rename the column.")])


def reading(style="neutral", **scores):
    strategy = replace(READING.strategy, style=style)
    return replace(READING, state=replace(READING.state, **scores), strategy=strategy)


def outcome(answer=READING, taken_as="read", **fields):
    return Outcome(Session("main", Engine()), [], taken_as, answer, labels={}, **fields)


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
    return Metrics(registry, Settings(mood_metrics=True))


def test_a_busy_second_is_sampled_for_the_distributions_and_counted_in_full(
    registry, metrics, monkeypatch
):
    for second in (1.0, 2.0):
        monkeypatch.setattr(mood_metrics.time, "monotonic", lambda now=second: now)
        for _ in range(SCORED_PER_SECOND + 50):
            metrics.count(outcome(reading(fatigue=0.25)))
            metrics.flush()

    value = registry.get_sample_value
    fatigue = {"dimension": "fatigue"}
    assert value("sentiment_dimension_score_bucket", {**fatigue, "le": "0.2"}) == 0
    assert value("sentiment_dimension_score_count", fatigue) == 2 * SCORED_PER_SECOND
    turns = value("sentiment_strategy_turns_total", {"style": "neutral"})
    assert turns == 2 * SCORED_PER_SECOND + 100


def test_only_messages_that_were_read_enter_the_distributions(registry, metrics):
    for turn in ("read", "unreadable", "paste", "assistant", "machine"):
        metrics.count(outcome(taken_as=turn))
        metrics.flush()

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
    metrics.count(outcome(taken_as="feedback", feedback=verdict))
    metrics.flush()

    labels = {"dimension": "frustration", "band": band, "verdict": "wrong"}
    assert registry.get_sample_value("sentiment_feedback_scores_total", labels) == 1


def test_ever_new_extractor_names_do_not_make_ever_new_series(registry, metrics):
    for number in range(150):
        metrics.count(outcome(reading(signals=(Signal(f"name-{number}", 1, 1),))))
        metrics.flush()

    assert registry.get_sample_value("sentiment_signal_score_count", {"signal": "other"}) == 50


def scrape_after(records, **settings):
    """Everything that a scrape shows, after each record and after the silence that follows."""
    registry, engine = CollectorRegistry(), Engine()
    metrics = Metrics(registry, Settings(**settings))
    sessions = LiveSessions(PackedRows({}), engine.config.max_age_ms)
    scrapes = []
    for offset, record in enumerate(records):
        origin = Origin(0, offset, START_MS + offset)
        metrics.count(sessions.apply(engine, record, origin))
        metrics.flush()
        scrapes.append(generate_latest(registry))
    metrics.timer(*sessions.tick(START_MS + engine.config.max_age_ms // 2, engine))
    return [re.sub(rb".*_created.*\n", b"", each) for each in (*scrapes, generate_latest(registry))]


def test_by_default_no_scrape_tells_one_mood_from_another_or_when_it_changed():
    def conversation(texts, action, verdict):
        return [*(Message("user", text) for text in texts), ActionRecord(action, "main"), verdict]

    calm = conversation([CALM] * 3, "tool_failure", FeedbackRecord("right"))
    moody = conversation([CALM, ANGRY, "haha lol"], "interrupt", FeedbackRecord("wrong", "tired"))

    assert scrape_after(calm) == scrape_after(moody)
    assert scrape_after(calm, mood_metrics=True)[1] != scrape_after(moody, mood_metrics=True)[1]


def test_a_change_of_mood_within_one_style_is_an_event_but_no_transition(registry, metrics):
    metrics.timer([change("ann", "concise", "concise", 0)], [])

    assert registry.get_sample_value("sentiment_events_total", {"kind": "strategy"}) == 1
    same = {"from": "concise", "to": "concise"}
    assert registry.get_sample_value("sentiment_strategy_transitions_total", same) is None


def test_only_listed_labels_reach_the_metrics():
    labels = {"tenant": 'ac"me', "user": "zanzibar"}
    said = [Message("user", "this is useless", labels=labels), Message("assistant", "Sorry.")]
    scraped = scrape_after(said, mood_metrics=True, metric_labels="tenant,model")[-1].decode()

    counted = [
        (sample.name, sample.labels)
        for family in text_string_to_metric_families(scraped)
        for sample in family.samples
        if sample.value and "tenant" in sample.labels
    ]
    ours = {"tenant": 'ac"me', "model": ""}
    assert sorted(counted, key=str) == [
        ("sentiment_alerts_total", {**ours, "alert": "angry"}),
        ("sentiment_messages_total", {**ours, "turn": "assistant"}),
        ("sentiment_messages_total", {**ours, "turn": "read"}),
        ("sentiment_mood_turns_total", {**ours, "mood": "frustrated", "cause": "other"}),
        ("sentiment_setbacks_total", {**ours, "cause": "other"}),
    ]
    assert "zanzibar" not in scraped


def test_values_and_their_combinations_are_capped_and_the_first_keep_their_names():
    one, two = CappedLabels(["tenant"]), CappedLabels(["tenant", "model"])
    tenants = [one.values({"tenant": str(n % 300)}) for n in range(600)]
    pairs = [two.values({"tenant": str(n // 50), "model": str(n % 50)}) for n in range(2500)]

    assert (len(set(tenants)), tenants[300], tenants[-1]) == (
        MAX_VALUES_PER_LABEL + 1,
        ("0",),
        ("other",),
    )
    assert (len(set(pairs)), pairs[-1]) == (MAX_LABEL_COMBINATIONS + 1, ("other", "other"))


@pytest.mark.parametrize("name", ["turn", "session_id", "my.tenant", "__name__"])
def test_a_label_that_a_metric_cannot_take_is_refused(name):
    with pytest.raises(SettingsError, match="metric-labels"):
        load_settings(metric_labels=name)


def test_a_bridge_carries_its_workers_metrics_while_the_worker_answers():
    worker = new_registry()
    Metrics(worker, Settings()).dead_letter("invalid")
    with TemporaryDirectory() as folder:
        bridge = new_registry(Path(folder) / "metrics")
        with share_metrics(worker, Path(folder) / "metrics"):
            assert bridge.get_sample_value("sentiment_dead_letters_total", {"reason": "invalid"})
            names = [family.name for family in bridge.collect()]
        assert bridge.get_sample_value("sentiment_sessions") is None
    assert len(names) == len(set(names))


@pytest.mark.parametrize("mood_metrics", ["true", ""])
def test_a_service_reports_no_session_and_no_text(mood_metrics):
    with start_service(env={"SENTIMENT_MOOD_METRICS": mood_metrics}) as service:
        service.push(f"{ANGRY} zanzibar", "zanzibar")
        service.read("zanzibar")
        service.http.get("/zanzibar")
        scraped = service.http.get("/metrics").raise_for_status().text

    assert "zanzibar" not in scraped
    assert "\nsentiment_sessions 1.0" in scraped
    assert ("concise" in scraped) == ("frustration" in scraped) == (mood_metrics == "true")


def test_setbacks_and_alerts_are_counted_by_label_only_with_mood_metrics():
    said = [
        Message("user", CALM, labels={"bot_version": "v2"}),
        Message("assistant", "Done."),
        Message("user", ANGRY),
        Message("user", ASKS_FOR_HUMAN, START_MS - 3_600_000, session_id="backlog"),
    ]
    scraped = scrape_after(said, mood_metrics=True, metric_labels="bot_version")[-1].decode()

    assert 'sentiment_alerts_total{alert="angry",bot_version="v2"} 1.0' in scraped
    assert 'sentiment_alerts_total{alert="stuck",bot_version="v2"} 0.0' in scraped
    assert 'sentiment_alerts_total{alert="wants_human",bot_version=""} 0.0' in scraped
    assert len(re.findall(r'sentiment_setbacks_total\{bot_version="v2".*\} 1\.0', scraped)) == 1
    assert "sentiment_stale_records_total 1.0" in scraped
    assert not re.search(rb"sentiment_(alerts|setbacks)", scrape_after(said)[-1])

import dataclasses
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples.code_frustration import CodeFrustration
from sentiment_engine import DIMENSIONS, Config, Engine, Message, explain
from tests.support.reading import HOUR, MINUTE, NOON, chat, read, style

ANGRY = "this is useless, are you kidding me"
CALM = "please add a column for the due date to the report"


def window_after(*turns, config=None):
    window = Engine(config).window()
    for message in chat(*turns):
        window.push(message)
    return window


def test_an_empty_window_reads_as_nothing():
    reading = Engine().window().read(NOON)
    assert (reading.state.window_size, reading.state.confidence, reading.hint) == (0, 0, "")
    assert reading.strategy.style == "neutral"


def test_only_the_persons_last_twenty_messages_take_slots():
    assert read(CALM, "AI: " + ANGRY).state.window_size == 1
    assert read(CALM, "AI: " + ANGRY).state.frustration < 0.1
    assert read(*[CALM] * 30).state.window_size == 20


def test_a_message_that_left_the_window_leaves_nothing_behind():
    config = Config(max_messages=2, decay_factor=1.0)
    assert window_after(ANGRY, CALM, config=config).read().state.frustration > 0.7
    assert window_after(ANGRY, CALM, CALM, config=config).read().state.frustration < 0.1


def test_silence_fades_a_mood_then_empties_the_window():
    window = window_after(ANGRY)
    levels = [window.read(NOON + time).state.frustration for time in (0, 35 * MINUTE, 3 * HOUR)]
    assert levels[1] == pytest.approx(levels[0] / 2, abs=0.001)
    assert levels[2] < 0.05
    assert window.expires_at == NOON + 4 * HOUR
    assert window.read(window.expires_at).state.window_size == 0
    assert window.read(NOON).state.frustration == levels[0]


def test_a_style_ends_exactly_when_the_window_says():
    window = window_after(ANGRY)
    assert window.read(window.style_ends_at - 1).strategy.style == "concise"
    assert window.read(window.style_ends_at).strategy.style == "neutral"


def test_a_style_is_quick_to_start_and_rides_out_a_short_turn():
    assert style(CALM, CALM, ANGRY) == "concise"
    held = read(ANGRY, "line 12")
    assert held.strategy.style == "concise"
    assert held.state.frustration < read(ANGRY).state.frustration
    assert style(ANGRY, CALM, CALM) == "neutral"
    assert style(ANGRY, "that fixed it, thanks") == "neutral"


def test_low_confidence_starts_no_style_and_ends_none():
    unread = "tämä ei toimi vieläkään ja olen todella kyllästynyt 😡😡"
    assert (style(unread), read(unread).state.confidence) == ("neutral", 0.2)
    assert style(ANGRY, unread) == "concise"


def test_a_late_message_counts_at_the_latest_time():
    window = window_after(CALM)
    late = window.push(Message("user", ANGRY, NOON - 9 * HOUR))
    assert (late.state.timestamp, late.state.window_size) == (NOON, 2)


def test_a_first_timestamp_does_not_wipe_untimed_messages():
    reading = Engine().analyze([Message("user", ANGRY), Message("user", "go", NOON)])
    assert (reading.state.window_size, reading.strategy.style) == (2, "concise")


def test_no_time_passes_for_untimed_messages():
    window = Engine().window()
    pushed = window.push(Message("user", ANGRY))
    assert window.read(NOON) == pushed


def test_a_read_takes_seconds_as_a_message_does():
    window = window_after(ANGRY)
    assert window.read((NOON + HOUR) // 1000) == window.read(NOON + HOUR) != window.read()


def test_a_repeated_id_is_skipped_as_the_service_skips_it():
    engine, message = Engine(), Message("user", "still not working", NOON, id="secret-7")
    window = engine.window()
    first = window.push(message)
    window = engine.window(window.snapshot())
    assert (window.push(message), window.last_turn) == (first, "duplicate")
    assert "secret" not in json.dumps(window.snapshot())
    window.reset()
    assert window.push(message).state.window_size == 0
    assert window.push(message, skip_repeats=False).state.window_size == 1
    assert window.push(message, at_ms=NOON + 5 * HOUR).state.timestamp == NOON + 5 * HOUR


def scramble(value):
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, dict | list):
            scramble(item)
    value.clear()


def test_a_snapshot_shares_no_memory_with_the_window_that_gave_or_took_it():
    engine = Engine().with_extractors([CodeFrustration()])
    window = engine.window()
    for step in range(2):
        window.push(Message("user", ANGRY, NOON + step))
        if not step:
            window.correct("calm")
    window.push(Message("assistant", "Sorry about that."))
    window.act("interrupt")
    saved = window.snapshot()
    text, restored = json.dumps(saved), engine.window(saved)
    scramble(saved)
    assert json.dumps(window.snapshot()) == json.dumps(restored.snapshot()) == text


def test_under_other_settings_a_restored_style_agrees_with_the_scores():
    deaf = Engine(Config(weights={"frustration": {"bias": -20}}))
    assert deaf.window(window_after("this is useless").snapshot()).style == "neutral"
    keen = Engine(Config(weights={"frustration": {"bias": 9}}))
    assert keen.window(window_after(CALM).snapshot()).mood == "frustrated"


def test_the_last_message_and_the_reply_since_have_cues_of_their_own():
    window = window_after("I am exhausted", "I already told you that", "AI: Sorry, my mistake.")
    assert "tired" in window.cues().keys() - window.last_cues().keys()
    assert "after_apology" in window.reply_cues()
    window.push(Message("user", CALM))
    assert window.reply_cues() == {}


def test_reset_forgets():
    window = window_after(ANGRY)
    window.reset()
    assert window.snapshot() == Engine().window().snapshot()


@pytest.mark.parametrize(
    ("mood", "expected"),
    [
        (None, "neutral"),
        ("calm", "neutral"),
        ("tired", "gentle"),
        ("playful", "matched"),
        ("curious", "exploratory"),
        ("urgent", "concise"),
    ],
)
def test_a_correction_takes_effect_at_once(mood, expected):
    reading = window_after(ANGRY).correct(mood, NOON + 2 * HOUR)
    assert reading.strategy.style == expected
    assert reading.state.frustration < 0.1


def test_no_word_of_the_persons_is_kept_or_shown():
    window = window_after(f"zebrafish {ANGRY}", "AI: Sorry, zebrafish.")
    reading = window.read()
    assert "zebrafish" not in json.dumps(window.snapshot()) + repr(reading) + explain(reading)
    assert "harsh verdict" in explain(reading)


def test_a_snapshot_with_unknown_cues_opens_and_one_from_a_later_release_does_not():
    saved = {
        "version": 1,
        "latest": NOON,
        "reply": None,
        "language": "en",
        "confidence": 0.6,
        "traces": [[NOON, 3, 0.3, {"insult": 1.0, "retired_cue": 1.0}, {"gone": {"x": 1.0}}]],
        "alive": {"insult": 1.0, "retired_cue": 1.0},
        "rule": "frustration",
        "level": 0.8,
    }
    reading = Engine().window(saved).read()
    assert (reading.strategy.style, reading.state.emotion) == ("concise", "frustrated")
    with pytest.raises(ValueError, match="format 4"):
        Engine().window(saved | {"version": 4})


@pytest.mark.parametrize(
    "time", [NOON, NOON // 1000, "2026-01-01T12:00:00Z", "2026-01-01 13:00+01:00", str(NOON)]
)
def test_a_time_may_be_written_in_any_common_way(time):
    assert Message("Human", "hi", time) == Message("user", "hi", NOON)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"role": "robot"}, "role"),
        ({"content": 5}, "content"),
        ({"timestamp": "noon"}, "timestamp"),
        ({"timestamp": float("nan")}, "timestamp"),
        ({"timestamp": -1}, "timestamp"),
        ({"timezone": 5}, "timezone"),
        ({"timezone": "../Mars"}, "timezone"),
    ],
)
def test_a_bad_message_names_its_field(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Message(**{"role": "user", "content": "hi"} | fields)


PIECES = [
    ANGRY,
    CALM,
    "haha",
    "so tired",
    "ASAP",
    "why?",
    "thanks",
    "```",
    "\n",
    '"',
    "опять не работает",
    "还是不行",
    "😡",
    "\ud800",
    "<task-notification>",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=30), max_size=5).map(" ".join)
messages = st.builds(
    Message,
    st.sampled_from(["user", "user", "assistant", "system"]),
    texts,
    st.none() | st.integers(NOON, NOON + 9 * HOUR),
    timezone=st.sampled_from([None, "Pacific/Auckland"]),
)
configs = st.sampled_from(
    [Config(), Config(max_messages=3, decay_factor=1.0), Config(max_age_ms=HOUR, decay_factor=0.0)]
)


@given(st.lists(messages, max_size=25), configs)
def test_any_text_gives_scores_in_range(conversation, config):
    state = Engine(config).analyze(conversation).state
    scores = [getattr(state, name) for name in (*DIMENSIONS, "arousal", "confidence")]
    assert all(0 <= score <= 1 for score in scores + [signal.score for signal in state.signals])
    assert -1 <= state.valence <= 1


@given(st.lists(messages, min_size=1, max_size=25), configs)
def test_one_by_one_equals_batch_equals_save_and_restore(conversation, config):
    engine = Engine(config)
    window, saved = engine.window(), None
    for message in conversation:
        restored = engine.window(saved and json.loads(saved))
        earlier = window.snapshot()
        earlier_text = json.dumps(earlier)
        reading = window.push(message)
        assert restored.push(dataclasses.replace(message)) == reading
        assert json.dumps(earlier) == earlier_text
        saved = json.dumps(restored.snapshot())
    assert engine.analyze(conversation) == reading == engine.window(json.loads(saved)).read()

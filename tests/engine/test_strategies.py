"""Moods, hints, causes and explanations, and how a strategy is held and let go."""

import dataclasses
import json
import pickle

import msgspec
import pytest

from sentiment_engine import HINT_LABEL, WITHDRAWAL, Config, Engine, Message, Scores, explain
from tests.support.reading import MIDNIGHT, MINUTE, NOON, chat, read, state, style

ANGRY = "this is useless, are you kidding me"
CALM = "please add a column for the due date to the report"
DISTRESSED = "I'm so overwhelmed, I can't cope"
SAYING = {
    "frustrated": ANGRY,
    "playful": "haha, just kidding 😜",
    "tired": "I am exhausted",
    "distressed": DISTRESSED,
    "urgent": "I need this ASAP, the demo starts in ten minutes",
    "curious": "I wonder why it works that way, can you explain?",
}
OLD_HINT = "[Reply style: concise, suggested by Sentiment Archaeology] Skip preamble, apologies."


@pytest.mark.parametrize("mood", ["frustrated", "playful", "tired", "distressed"])
def test_a_hint_names_the_state(mood):
    reading = read(SAYING[mood])
    assert reading.strategy.mood == reading.state.emotion == mood
    assert reading.hint == (
        f"[Note for this turn, from Sentiment Archaeology] The user seems {mood}. "
        "Answer as suits that, without remarking on it."
    )


def test_hurry_gets_advice_and_curiosity_no_hint():
    assert read(SAYING["urgent"]).hint.startswith(f"{HINT_LABEL} Lead with the fix")
    curious = read(SAYING["curious"])
    assert (curious.strategy.style, curious.hint) == ("exploratory", "")
    assert read(CALM).strategy.mood is None


@pytest.mark.parametrize(
    ("wording", "hint"),
    [
        ("", ""),
        (" \n", ""),
        ("Use {three}\nlines.", f"{HINT_LABEL} Use {{three}} lines."),
        (f"{HINT_LABEL} Be brief.", f"{HINT_LABEL} Be brief."),
    ],
)
def test_a_hint_can_be_reworded_or_silenced(wording, hint):
    reading = Engine(Config(hints={"frustrated": wording})).analyze(chat(ANGRY))
    assert (reading.hint, reading.strategy.mood) == (hint, "frustrated")


def test_no_hint_is_read_as_the_persons_words():
    reworded = Engine(Config(hints={"tired": "Hurry! This is\nurgent, ASAP."}))
    hints = [read(text).hint for text in SAYING.values()]
    hints += [WITHDRAWAL, OLD_HINT, reworded.analyze(chat(SAYING["tired"])).hint]
    for hint in filter(None, hints):
        assert state(hint).window_size == 0
        assert state(f"{hint}\n\n{CALM}") == state(f"{CALM}\n{hint}") == state(CALM)


def test_distress_is_gentle_and_never_matched():
    reading = read("haha, just kidding 😜", f"lol haha 😂 {DISTRESSED}")
    assert (reading.strategy.style, reading.strategy.mood) == ("gentle", "distressed")
    assert reading.state.fatigue < 0.2
    assert style(DISTRESSED, "haha ok") == "gentle"
    assert style(DISTRESSED, *[CALM] * 4) == "neutral"
    assert "overwhelmed" in explain(reading)


def test_a_hurried_person_who_turns_angry_changes_mood_within_a_style():
    strategy = read(SAYING["urgent"], ANGRY).strategy
    assert (strategy.style, strategy.mood) == ("concise", "frustrated")


@pytest.mark.parametrize(
    ("text", "cause", "words"),
    [
        ("ffs, it still doesn't work", "still_failing", "something does not work"),
        ("I already told you to use tabs", "not_heard", "not being heard"),
        ("wtf, I didn't ask you to change the header", "unasked_change", "not asked for"),
        ("It still doesn't work. Get me a real person", "wants_human", "reach a person"),
        ("you are an idiot", "other", None),
        ("please replace the old export, no rush", None, None),
    ],
)
def test_frustration_names_its_cause(text, cause, words):
    reading = read(text)
    assert reading.state.cause == cause
    lines = [line for line in explain(reading).splitlines() if line.startswith("Cause")]
    assert [words in line for line in lines] == ([True] if words else [])


@pytest.mark.parametrize(
    "little", ["line 12", "go on", "```\nKeyError: 'id'\n```", "shelf 3, 40 by 60 by 180 cm"]
)
def test_a_strategy_holds_through_a_turn_that_says_little(little):
    assert read(ANGRY, little).strategy.mood == "frustrated"


@pytest.mark.parametrize("outburst", [ANGRY, f"{ANGRY}?! I told you twice, you idiot. I give up"])
def test_a_strategy_is_let_go_at_a_plainly_calm_turn(outburst):
    assert style(outburst, CALM) == style(outburst, CALM, "go on") == "neutral"


def test_a_reading_is_explained_by_the_weights_that_made_it():
    keen = Engine(Config(weights={"frustration": {"please": 12}}))
    assert '"please"' in explain(keen.analyze(chat(CALM)), keen)
    assert '"please"' not in explain(read(CALM))
    deaf = Engine(Config(weights={"frustration": {"please": 0, "thanks": 12}}))
    assert '"please"' not in explain(deaf.analyze(chat(f"thanks, {CALM}")), deaf)


def test_a_reading_is_explained_by_the_users_own_scorer():
    engine = Engine(scorer=lambda signals, cues: Scores(fatigue=cues.get("please", 0)))
    assert 'Why: "please"\n' in explain(engine.analyze(chat(f"{ANGRY}. please")), engine)


def test_a_state_is_whole_however_it_is_first_looked_at():
    plain = dataclasses.asdict(state(ANGRY))
    assert [signal["name"] for signal in plain["signals"]] == list(Engine().extractor_names)
    assert msgspec.json.decode(msgspec.json.encode(state(ANGRY))) == json.loads(json.dumps(plain))
    assert pickle.loads(pickle.dumps(state(ANGRY))) == state(ANGRY)
    assert dataclasses.replace(state(ANGRY)) == state(ANGRY)


def test_results_are_frozen_and_outlive_later_pushes():
    window = Engine().window()
    reading = window.push(Message("user", ANGRY))
    window.push(Message("user", "thanks, haha"))
    assert reading == Engine().analyze([Message("user", ANGRY)])
    for result, name in [
        (reading, "hint"),
        (reading.state, "signals"),
        (reading.state.signals[0], "score"),
    ]:
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(result, name, None)


@pytest.mark.parametrize("mood", ["tired", "urgent"])
def test_a_faded_mood_yields_to_a_strong_one(mood):
    strong = {"tired": "so tired", "urgent": "asap please"}[mood]
    assert read("this is useless", "line 12").strategy.mood == "frustrated"
    assert read("this is useless", strong).strategy.mood == mood


def test_distress_does_not_yield_and_frustration_still_blocks_jokes():
    assert read(DISTRESSED, "so tired").strategy.mood == "distressed"
    assert read(ANGRY, "haha, still broken").strategy.mood != "playful"


def test_strong_banter_outlasts_one_plain_line():
    banter = "hahaha just kidding 😜 you absolute legend lol 😂"
    reading = read(banter, banter, CALM)
    assert reading.state.playfulness > 0.5
    assert reading.strategy.mood == "playful"
    assert style(banter, banter, CALM, CALM) == "neutral"


@pytest.mark.parametrize("minutes_apart", [3, 20])
def test_a_long_late_sitting_with_dwindling_messages_is_tiredness(minutes_apart):
    turns = [*[CALM] * (150 // minutes_apart), "now the footer", "next one", "ok"]
    timing = {"gap": minutes_apart * MINUTE, "timezone": "UTC"}
    assert state(*turns, start=MIDNIGHT, **timing).fatigue >= 0.3
    assert state(*turns, start=NOON, **timing).fatigue < 0.3
    assert state(*turns[:-3], start=MIDNIGHT, **timing).fatigue < 0.1


def test_six_terse_orders_seconds_apart_are_hurry():
    orders = ["run the tests", "fix the import", "commit", "push it", "deploy", "tag it"]
    assert state(*orders, gap=6000).urgency >= 0.4
    assert state(*orders, gap=2 * MINUTE).urgency < 0.1
    assert state(*["why?", "how so?"] * 3, gap=6000).urgency < 0.4

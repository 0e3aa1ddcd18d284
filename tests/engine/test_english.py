"""Kinds of expression, and kinds of trap, for each dimension. All sentences are model-written."""

import json
from pathlib import Path

import pytest

from sentiment_engine import Engine, Message
from tests.support.reading import HOUR, MIDNIGHT, MINUTE, SECOND, evidence, read, state, style

FIXTURES = Path(__file__).parents[2] / "fixtures"
PROMISED = {
    "frustrated-debug": "concise",
    "rapid-fire-urgent": "concise",
    "playful-banter": "matched",
    "late-night-tired": "gentle",
    "curious-deep-dive": "exploratory",
    "calm-feature-work": "neutral",
}


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.json")), ids=lambda path: path.stem)
def test_a_fixture_ends_in_the_style_that_its_name_promises(path):
    messages = [Message(**fields) for fields in json.loads(path.read_text())["messages"]]
    assert Engine().analyze(messages).strategy.style == PROMISED[path.stem]


@pytest.mark.parametrize(
    "text",
    [
        "the export does not work, third time now",
        "kindly read what I wrote before answering",
        "oh come on, are you for real",
        "oh wonderful, you deleted my tests again",
        "Great, now the login is broken too. You keep breaking things.",
        "I already told you not to touch the schema",
        "this is useless",
        "why did you remove the retry logic?? I never asked for that",
        "STILL NOT WORKING",
        "it stillll doesn’t load, same error as before",
        "I'm getting really frustrated with this",
        "forget it, I'll do it myself",
        "you are so stupid lol",
    ],
)
def test_frustration_is_answered_concisely(text):
    reading = read(text)
    assert (reading.state.emotion, reading.strategy.style) == ("frustrated", "concise")
    assert reading.state.valence < 0


@pytest.mark.parametrize(
    "text",
    [
        "zero problems with the migration",
        "no errors this time",
        "kill the dead worker and abort on fatal errors",
        "set AWS_REGION and KAFKA_BROKER_URL",
        "parse the JSON and return HTML from the API",
        "I disagree, a queue fits better here",
        "this is great",
        "if it still fails, log a warning",
        "make sure the old links still work",
        "run the garbage collector between batches",
        "still works for me",
        "use GET and POST on the API URL",
        "这个API返回的JSON格式不对",
        "actually, use tabs",
        "no",
        "fix",
        "I get an error when I save",
        "I'm not frustrated, only checking",
        "my boss said this is useless and he is sick of it. Draft a calm answer.",
        "flag tickets containing ASAP",
        "no rush on this one",
        "the connection pool is exhausted under load, raise its size",
        "holy shit, that is perfect, thank you",
    ],
)
def test_a_trap_stays_neutral(text):
    reading = read(text)
    assert reading.strategy.style == "neutral"
    assert max(reading.state.frustration, reading.state.urgency, reading.state.fatigue) < 0.3


def test_a_quoted_complaint_is_not_the_persons():
    assert state('what does "this is useless" mean in the review comment?').frustration < 0.1


@pytest.mark.parametrize(
    "text", ["I don’t love this diff", "I don't love this diff", "this patch isn't good"]
)
def test_negated_praise_is_mildly_negative(text):
    reading = read(text)
    assert -0.5 < reading.state.valence < -0.1
    assert reading.strategy.style == "neutral"


@pytest.mark.parametrize(
    "text",
    [
        "that was a hard one, thanks",
        "tests pass🎉🎉🎉",
        "the new layout ❤️",
        "nice work 👍🏽",
        "zero problems with the migration",
    ],
)
def test_good_news_is_positive(text):
    assert state(text).valence > 0.15


def test_shouted_relief_is_joy_and_ends_concise():
    reading = read(
        "this is useless", "still broken, are you kidding me", "IT FINALLY WORKS THANK YOU"
    )
    assert (reading.state.emotion, reading.strategy.style) == ("joy", "neutral")
    assert reading.state.arousal > 0.6


def test_the_same_failure_again_and_again_turns_concise():
    assert (
        style("still broken", "AI: Fixed.", "still broken", "AI: Fixed.", "still broken")
        == "concise"
    )


@pytest.mark.parametrize(
    ("text", "dimension", "expected"),
    [
        ("I need the patch ASAP", "urgency", "concise"),
        ("the demo starts in ten minutes", "urgency", "concise"),
        ("restart the queue NOW", "urgency", "concise"),
        ("production is down", "urgency", "concise"),
        ("hahaha that variable name", "playfulness", "matched"),
        ("I hereby promote you to chief of commas", "playfulness", "matched"),
        ("*slides a cookie across the desk*", "playfulness", "matched"),
        ("I'm completely exhausted", "fatigue", "gentle"),
        ("my brain is fried", "fatigue", "gentle"),
        ("I wonder how the scheduler picks the next task", "curiosity", "exploratory"),
        ("what's the difference between a lease and a lock?", "curiosity", "exploratory"),
        ("help me understand why that needs two passes", "curiosity", "exploratory"),
    ],
)
def test_each_mood_gives_its_style(text, dimension, expected):
    reading = read(text)
    assert getattr(reading.state, dimension) > 0.5
    assert reading.strategy.style == expected


@pytest.mark.parametrize("order", ["fix it", "fix this", "ok", "no", "run it again", "actually no"])
def test_someone_who_is_always_brief_stays_neutral(order):
    assert style(*[order] * 20, gap=10 * SECOND) == "neutral"


def test_a_request_is_not_curiosity():
    assert state("can you add a logout button?").curiosity < 0.3


def test_engagement_is_higher_for_quick_full_replies_than_for_slow_shrugs():
    keen = ["How does the cache decide?", "AI: By age.", "Interesting! What if we also weigh size?"]
    flat = [
        "Please write up how the cache decides what to drop",
        "AI: By age.",
        "k",
        "AI: More?",
        "whatever",
    ]
    assert state(*keen, gap=15 * SECOND).engagement > 0.7
    assert state(*flat, gap=20 * MINUTE).engagement < 0.25


@pytest.mark.parametrize("text", ["my shift just started, full review please", "add a test"])
def test_the_hour_alone_is_no_fatigue(text):
    assert state(text, start=MIDNIGHT + 2 * HOUR, timezone="UTC").fatigue < 0.05


def test_the_hour_counts_beside_weariness_when_the_zone_is_known():
    def fatigue(timezone):
        return state("long day", start=MIDNIGHT + 2 * HOUR, timezone=timezone).fatigue

    assert fatigue("UTC") > fatigue("Asia/Tokyo") == fatigue(None)


@pytest.mark.parametrize(
    "habit",
    [
        [
            "add the fucking logo",
            "now the fucking footer",
            "make that shit blue",
            "now the fucking menu",
        ],
        [
            "ADD THE LOGO TO THE PAGE",
            "NOW ADD THE MENU",
            "MAKE IT BLUE",
            "NOW MOVE IT TO THE RIGHT",
        ],
    ],
)
def test_a_habit_stops_counting_but_a_complaint_still_does(habit):
    assert all(style(*habit[:end]) == "neutral" for end in range(1, 5))
    assert state(*habit).frustration < state(habit[-1]).frustration
    assert style(*habit, "you broke it again, I told you not to touch it") == "concise"


@pytest.mark.parametrize(
    ("turns", "gap", "extractor", "cue"),
    [
        (
            [
                "please look at the failing build on the release branch today",
                "try the other one",
                "ok",
            ],
            MINUTE,
            "terseness",
            "shrinking_messages",
        ),
        (["one", "two", "three"], 5 * SECOND, "terseness", "short_burst"),
        (["one", "two", "three"], 5 * SECOND, "timing", "burst"),
        (["one", "two"], HOUR, "timing", "long_gap"),
        (["look!"], MINUTE, "punctuation", "exclamation"),
        (["well..."], MINUTE, "punctuation", "ellipsis"),
        (["WHY IS IT THERE"], MINUTE, "punctuation", "shouting"),
        (["done 🎉"], MINUTE, "punctuation", "emoji"),
        (["oops, sorry"], MINUTE, "keywords", "apology"),
        (["ugh"], MINUTE, "keywords", "sigh"),
        (["I meant the other file"], MINUTE, "correction", "rewording"),
        (["*receive"], MINUTE, "correction", "edit"),
        (["AI: Done.", "thanks"], 10 * SECOND, "cadence", "quick_reply"),
        (["a", "b", "c", "d"], 30 * SECOND, "cadence", "brisk_pace"),
        (["is it?", "was it?", "will it?"], MINUTE, "question-density", "mostly_questions"),
        (["add a test"], MINUTE, "question-density", "command"),
    ],
)
def test_each_extractor_gives_its_evidence(turns, gap, extractor, cue):
    assert cue in evidence(state(*turns, gap=gap), extractor)

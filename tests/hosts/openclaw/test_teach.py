"""Taught phrases: how they match, and `sentiment teach` against a real service."""

from types import SimpleNamespace

import msgspec
import pytest

from sentiment_engine import Engine, Message
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_PATTERN_EXTRACTORS, MAX_TAUGHT_PHRASES
from sentiment_streams.records import Pattern
from sentiment_streams.sessions.patterns import PatternChange, Patterns
from sentiment_streams.sessions.taught_phrases import (
    PhraseExtractor,
    from_pattern,
    pattern_name,
    to_pattern,
)
from tests.support.commands import HOSTILE, sentiment
from tests.support.kafka import kafka  # noqa: F401
from tests.support.processes import Sentiment
from tests.support.service import ANGRY, start_service


def register(patterns, pattern):
    change = PatternChange(pattern.name, pattern)
    patterns.check(change)
    patterns.apply(msgspec.json.encode(change))


def moods_after_teaching(phrase, word, *messages):
    patterns = Patterns(Engine())
    register(patterns, to_pattern(phrase, word))
    window = patterns.engine_at().window()
    return [window.push(Message("user", text)).strategy.mood for text in messages]


@pytest.mark.parametrize(
    ("word", "mood"),
    [
        ("Fed up", "frustrated"),
        ("joking", "playful"),
        ("in a hurry", "urgent"),
        ("intrigued", "curious"),
        ("worn out", "tired"),
        ("anxious", "distressed"),
    ],
)
def test_a_phrase_starts_the_strategy_of_its_mood(word, mood):
    for text in ("purple kettle", "Rename the file for me, purple kettle."):
        assert moods_after_teaching("purple kettle", word, text) == [mood]


def test_a_calm_phrase_excuses_its_own_message_and_no_later_one():
    words = "what the fuck"
    assert Engine().analyze([Message("user", words)]).strategy.mood == "frustrated"
    assert moods_after_teaching(words, "fine", words, ANGRY) == [None, "frustrated"]


@pytest.mark.parametrize(
    ("phrase", "text", "matches"),
    [
        ("no spoons left", "Ugh, NO  spoons\nleft!", True),
        ("spoon", "a teaspoon and two spoons", False),
        ("I can", "I can't", False),
        ("can’t even", "I can't even", True),
        ("müde", "MÜDE", True),
        ("müde", "übermüdet", False),
        ("没电了", "我今天没电了啊", True),
        ("🥄", "none left🥄", True),
        ("a.*b", "a to b", False),
        ("a.*b", "so a.*b then", True),
        ("(x|y", "(x|y", True),
        (r"\Q[", r"\Q[", True),
    ],
)
def test_a_phrase_is_literal_text_and_matches_whole_words(phrase, text, matches):
    taught = from_pattern(to_pattern(phrase, "tired"))
    assert taught.phrase == phrase
    extractor = PhraseExtractor(taught.mood, [taught.phrase])
    assert bool(extractor.observe(SimpleNamespace(prose=text))) == matches


@pytest.mark.parametrize(
    ("phrase", "word", "cause"),
    [
        (" ", "tired", "from 1 to"),
        ("x" * 101, "tired", "from 1 to"),
        (HOSTILE, "tired", "control"),
        ("x", "purple", "mood must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(phrase, word, cause):
    with pytest.raises(Refused, match=cause):
        to_pattern(phrase, word)


@pytest.mark.slow
def test_phrases_and_extractors_each_have_a_limit_of_their_own():
    patterns = Patterns(Engine())
    for number in range(MAX_TAUGHT_PHRASES):
        register(patterns, to_pattern(f"code {number}", "tired"))
    for number in range(MAX_PATTERN_EXTRACTORS):
        register(patterns, Pattern(f"p{number}", ["xyzzy"], "urgency"))
    register(patterns, to_pattern("code 0", "rushed"))
    with pytest.raises(Refused, match="taught phrases"):
        register(patterns, to_pattern("one more", "tired"))
    engine = patterns.engine_at()
    for text, mood in (("code 499", "tired"), ("code 0", "urgent"), ("code 500", None)):
        assert engine.analyze([Message("user", text)]).strategy.mood == mood


def test_a_regular_expression_cannot_pose_as_a_phrase():
    with pytest.raises(Refused, match="kept for taught phrases"):
        register(Patterns(Engine()), Pattern(pattern_name("a"), ["b+"], "fatigue"))


@pytest.mark.slow
def test_teaching_works_at_once_outlasts_a_restart_and_can_be_undone(tmp_path, monkeypatch):
    def start():
        return start_service(env={"SENTIMENT_DATA_DIR": str(tmp_path / "data")})

    def teach(*args, exit_code=0):
        for name, value in service.env.items():
            monkeypatch.setenv(name, value)
        return sentiment("teach", *args, exit_code=exit_code).output.strip()

    with start() as service:
        assert teach("--list") == "Nothing has been taught."
        assert teach("purple kettle", "worn", "out") == 'Taught: "purple kettle" means tired'
        assert service.push("purple kettle")["strategy"]["mood"] == "tired"
        teach("../a&b #c", "sleepy")
        assert service.read()["state"]["fatigue"] > 0.5, "A new phrase keeps earlier matches"
        assert "mood must be" in teach("a", "purple", exit_code=1)
        assert "Name the MOOD" in teach("a", exit_code=2)

    with start() as service:
        assert teach("--forget", "../A&B #c") == 'Forgotten: "../a&b #c" means tired'
        assert teach("--list") == '"purple kettle" means tired'
        reading = service.push("purple kettle")
        assert reading["strategy"]["mood"] == "tired"
        assert "kettle" not in msgspec.json.encode(reading).decode()
        teach("--forget", "purple kettle")
        assert service.read()["state"]["fatigue"] < 0.2
        assert "not among" in teach("--forget", "purple kettle", exit_code=1)


@pytest.mark.integration
def test_a_phrase_reaches_a_running_worker_at_once(kafka):  # noqa: F811
    with Sentiment("worker", env=kafka.env), start_service(env=kafka.env) as service:
        assert service.push("purple kettle", "before")["strategy"]["mood"] is None
        lesson = {"phrase": "purple kettle", "mood": "anxious"}
        service.http.post("/v1/phrases", json=lesson).raise_for_status()
        assert service.push("purple kettle", "after")["strategy"]["mood"] == "distressed"

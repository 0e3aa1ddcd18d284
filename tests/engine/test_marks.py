"""Masks and marks, on a small pack of its own so that the shipped lists do not matter."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiment_engine import Config, Engine, Message
from tests.support.commands import sentiment

PACK = """
code = "en"
common_words = "the is it a for of we"
letters = "abcdefghijklmnopqrstuvwxyz"
[cues]
emergency = "server is down"
verdict = "is .. junk, ^ rubbish"
praise = "neat"
harmless = "down for lunch, sort of, rubbish bin, neat trick"
negation = "not"
reported = "she said"
"""
ENGINE = Engine(Config(language_packs=(PACK,)))
KINDS = ("emergency", "verdict", "praise", "dislike", "smiley", "angry_emoji")


def marked(text):
    return [(m.kind, text[m.start : m.end]) for m in ENGINE.marks(text) if m.kind in KINDS]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the server is down", [("emergency", "server is down")]),
        ("the server is down for lunch", []),
        ("rubbish bin is full", []),
        ("it is a neat trick", []),
        ("it is sort of junk", [("verdict", "is sort of junk")]),
        ("it is not junk", []),
        ("it is not neat", [("dislike", "neat")]),
        ("she said it is junk. Rubbish!", [("verdict", "Rubbish")]),
    ],
)
def test_a_harmless_phrase_or_a_negation_masks_a_cue_wherever_it_starts(text, expected):
    assert marked(text) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Well…  it  IS  júnk", "IS  júnk"),
        ("ﬁne ß it is junk", "is junk"),
        ("it is neeeeat", "neeeeat"),
        ("it is done :)", ":)"),
        ("it is done😡", "😡"),
        ("```\n" + "x = 1\n" * 2000 + "```\nit is junk", "is junk"),
    ],
)
def test_a_mark_is_on_the_words_as_they_were_typed(text, words):
    assert [found for _, found in marked(text)] == [words]


def test_the_same_words_in_code_are_not_marked():
    text = "`server is down` we know, the server is down"
    [mark] = [mark for mark in ENGINE.marks(text) if mark.kind == "emergency"]
    assert (mark.start, mark.phrase) == (text.rindex("server"), "server is down")


pieces = st.sampled_from(["this is useless", "haha", "还是不行", "опять не работает", "`x`", "\n"])


@given(st.lists(pieces | st.text(max_size=12), max_size=6).map(" ".join))
def test_every_mark_is_a_cue_of_the_message_and_lies_in_it(text):
    engine = Engine()
    window = engine.window()
    window.push(Message("user", text))
    for mark in engine.marks(text):
        assert 0 <= mark.start < mark.end <= len(text)
        assert mark.kind in window.last_cues()


def test_the_command_shows_the_users_own_phrase_and_its_words(tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text('[engine.languages.en.add]\nexasperation = ["oh my days|stars"]')
    lines = sentiment("cues", "--config", config, "Oh my", "STARS!").stdout.splitlines()
    assert ["exasperation", '"Oh', "my", 'STARS"', "by", "oh", "my", "days|stars"] in [
        line.split() for line in lines
    ]
    assert any(line.startswith("Other cues:") and "exclamation" in line for line in lines)
    piped = sentiment("cues", "--json", "--config", config, "-", stdin=b"\xef\xbb\xbfoh my days")
    mark = {"start": 0, "end": 10, "kind": "exasperation", "phrase": "oh my days|stars"}
    assert mark in json.loads(piped.stdout)


def test_the_command_says_when_there_is_nothing_to_show():
    assert "No phrase fires" in sentiment("cues", "zebrafish").stdout
    assert "not read" in sentiment("cues", "<task-notification>wtf</task-notification>").stdout
    assert "not UTF-8" in sentiment("cues", "-", stdin=b"\xff", exit_code=1).stderr

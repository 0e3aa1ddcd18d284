"""`window-snapshots.json` was written by release 0.1.0, with what it made of each window."""

import json
from pathlib import Path

import pytest

from examples.code_frustration import CodeFrustration
from sentiment_engine import Engine, Message, Signal

SAVED = json.loads(Path(__file__).with_name("window-snapshots.json").read_text())


@pytest.mark.parametrize("name", SAVED)
def test_a_window_opens_whole_and_is_saved_in_todays_format(name):
    saved, engine = SAVED[name], Engine()
    window = engine.window(saved["snapshot"])
    reading = window.read()
    assert reading.strategy.style == saved["style"]
    assert reading.state.window_size == saved["window_size"]
    assert (window.cues(), window.expires_at) == (saved["cues"], saved["expires_at"])
    again = json.loads(json.dumps(window.snapshot()))
    assert again["version"] == 3
    assert engine.window(again).read() == reading


def test_a_reply_that_was_waiting_reaches_the_next_message():
    window = Engine().window(SAVED["angry, awaiting an answer"]["snapshot"])
    reading = window.push(Message("user", "line 12", window.latest + 5000))
    assert reading.strategy.mood == "frustrated"
    assert {"after_apology", "quick_reply"} <= window.last_cues().keys()


def test_an_extractor_finds_what_it_observed():
    engine = Engine().with_extractors([CodeFrustration()])
    state = engine.window(SAVED["with an extractor"]["snapshot"]).read().state
    assert state.signals[-1] == Signal("code-frustration", 1.0, 0.7)

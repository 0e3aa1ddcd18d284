"""`rows.jsonl` holds rows that release 0.1.0 wrote to its changelog."""

import json
from pathlib import Path

import pytest
from msgspec.structs import asdict

from sentiment_engine import Engine, Message
from sentiment_streams.records import StrategyEvent
from sentiment_streams.sessions.row import Origin, Row
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import pass_time, step

ROWS = (Path(__file__).parent / "rows.jsonl").read_bytes().splitlines()
MOODS = ["frustrated", "urgent", None, None]
ENGINE = Engine()


@pytest.mark.parametrize(("data", "mood"), [*zip(ROWS, MOODS, strict=True)], ids=range(len(ROWS)))
def test_a_row_opens_whole_and_its_session_goes_on(data, mood):
    stored, row = json.loads(data), Row.read(data)
    assert stored.pop("version") == 1
    assert stored.items() <= asdict(row).items()
    assert row.mood == mood

    later = Origin(2, 9, row.arrival + 1000)
    session = Session("main", ENGINE, row)
    assert step(session, Message("user", "hello"), Origin(2, 0, row.born)) is None
    assert step(session, Message("user", "hello", id="m0"), later).taken_as == "duplicate"
    state = step(session, Message("user", "hello"), Origin(2, 10, later.arrival)).reading.state
    assert state.window_size == len(stored["window"]["traces"]) + 1


def test_a_style_that_was_announced_before_the_upgrade_is_ended_after_it():
    row = Row.read(ROWS[0])
    events = pass_time(Session("main", ENGINE, row), row.due[-1])
    [ending] = [event for event in events if isinstance(event, StrategyEvent)]
    assert (ending.previous_style, ending.previous_mood) == ("concise", "frustrated")
    assert ending.strategy.style == "neutral"

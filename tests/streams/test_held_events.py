from dataclasses import replace

import pytest

from sentiment_engine import Engine, Message
from sentiment_streams.records import encode_json
from sentiment_streams.replica import held_events
from sentiment_streams.replica.held_events import HeldEvents
from sentiment_streams.runtime.listeners import Listeners
from sentiment_streams.runtime.session_table import SessionTable
from sentiment_streams.sessions.row import Origin
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import step

ANGRY = Message("user", "still broken, this is the third time. wtf", session_id="main")
OUTCOME = step(Session("main", Engine()), ANGRY, Origin(0, 0, 1767225600000))


class Relay(HeldEvents):
    def __init__(self):
        self.rows, self.heard, listeners = SessionTable(), [], Listeners()
        listeners.add(lambda notice: self.heard.append(notice.event()))
        super().__init__(self.rows, listeners)

    def read(self, events):
        for event in events:
            self.offer(event.kind, encode_json(event))


def test_a_bridge_passes_an_event_on_once_and_only_when_it_has_the_row():
    relay = Relay()
    relay.read(OUTCOME.events * 2)
    assert relay.heard == []
    relay.rows.put("main", OUTCOME.row)
    relay.release("main")
    assert relay.heard == OUTCOME.events

    others = [replace(OUTCOME.events[0], event_id=str(number)) for number in range(5_000)]
    relay.read(others + OUTCOME.events + others)
    assert relay.heard == OUTCOME.events + others


def test_when_too_much_is_held_the_oldest_events_go_on(monkeypatch):
    events = [replace(OUTCOME.events[0], event_id=name, session_id=name) for name in "abcde"]
    monkeypatch.setattr(held_events, "MOST_HELD_BYTES", 3 * len(encode_json(events[0])))
    relay = Relay()
    relay.read(events)
    assert relay.heard == events[:2]


@pytest.mark.parametrize(
    "junk",
    [b"", b"\xff", b"[]", b'{"x":' + b"[" * 100_000, b'{"event_id":"1","session_id":"a"}'],
    ids=range(5),
)
def test_junk_on_an_event_topic_gives_no_event(junk):
    relay = Relay()
    relay.offer("state", junk)
    assert not any(relay.heard)

from dataclasses import replace

from sentiment_engine import Engine, Message
from sentiment_streams.replica.held_events import HeldEvents
from sentiment_streams.runtime.listeners import Listeners
from sentiment_streams.runtime.session_table import SessionTable
from sentiment_streams.sessions.row import Origin
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import step


def test_a_bridge_passes_an_event_on_once_and_only_when_it_has_the_row():
    angry = Message("user", "still broken, this is the third time. wtf", session_id="main")
    outcome = step(Session("main", Engine()), angry, Origin(0, 0, 1767225600000))
    replica, listeners, heard = SessionTable(), Listeners(), []
    listeners.add(heard.append, ["state", "strategy"])
    relay = HeldEvents(replica, listeners)

    for event in outcome.events * 2:
        relay.offer(event)
    assert heard == []
    replica.put("main", outcome.row)
    relay.release("main")
    assert heard == outcome.events

    others = [replace(outcome.events[0], event_id=str(number)) for number in range(5_000)]
    for event in others + outcome.events + others:
        relay.offer(event)
    assert heard == outcome.events + others

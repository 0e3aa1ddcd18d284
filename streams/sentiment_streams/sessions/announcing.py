"""Which readings are worth an event, the events themselves, and when silence will bring more."""

from operator import attrgetter, sub
from typing import Any

from sentiment_engine import DIMENSIONS, Message, Reading, State, Window
from sentiment_engine.repeats import digest
from sentiment_streams.records import (
    Alert,
    AlertEvent,
    Event,
    StateEvent,
    StrategyEvent,
    Trigger,
    TurnEvent,
)
from sentiment_streams.sessions.row import Row

NOTABLE_MOVE = 0.1
"""How far a mood must move from its announced value to earn a state event."""
NOTABLE_ENGAGEMENT_MOVE = 0.25
"""Engagement swings with every message's length, and starts no strategy."""
BACKLOG_GRACE_MS = 2_000
"""How long the timer waits for the next of a run of old messages, before it announces decay."""

_summarise = attrgetter("emotion", *DIMENSIONS)


def is_news(row: Row, reading: Reading) -> bool:
    state = reading.state
    if reading.strategy.mood != row.mood or state.cause != row.cause:
        return True
    if state.setbacks_in_a_row != row.setbacks:
        return True
    if row.announced is None or not state.window_size:
        return (row.announced is None) != (not state.window_size)
    emotion, *moods, engagement = _summarise(state)
    return bool(
        emotion != row.announced[0]
        or max(map(abs, map(sub, moods, row.announced[1:]))) >= NOTABLE_MOVE
        or abs(engagement - row.announced[-1]) >= NOTABLE_ENGAGEMENT_MOVE
    )


def is_as_announced(row: Row, window: Window) -> bool:
    """Whether the mood, its end and the run of setbacks are as announced, with no failed reply."""
    now = window.style_ends_at, window.setbacks_in_a_row, window.mood
    return (
        now == (row.lapses_at, row.setbacks, row.mood)
        and not window.reply_failed
        and (bool(window) == bool(row.announced))
    )


def announce(
    session_id: str,
    row: Row,
    reading: Reading,
    *,
    silence_at: int | None = None,
    message_id: str | None = None,
    traceparent: str | None = None,
) -> list[Event]:
    """Make the events for a reading, and note them in `row`."""
    state, strategy = reading.state, reading.strategy
    stem = _id_stem(session_id, row.born, row.revision, silence_at)
    shared: dict[str, Any] = {
        "session_id": session_id,
        "trigger": Trigger(row.born, row.revision, silence_at),
        "mood": strategy.mood,
        "message_id": message_id,
        "labels": row.labels,
        "traceparent": traceparent,
    }
    events: list[Event] = [StateEvent(event_id=f"{stem}.state", state=state, **shared)]
    if strategy.mood != row.mood:
        change = StrategyEvent(
            event_id=f"{stem}.strategy",
            strategy=strategy,
            previous_style=row.style,
            previous_mood=row.mood,
            timestamp=state.timestamp,
            cause=state.cause,
            lapses_at=row.lapses_at if strategy.mood else None,
            **shared,
        )
        events.append(change)
    row.style, row.mood, row.cause = strategy.style, strategy.mood, state.cause
    row.setbacks = state.setbacks_in_a_row
    row.announced = list(_summarise(state)) if state.window_size else None
    return events


def announce_alerts(
    session_id: str,
    row: Row,
    reading: Reading,
    reasons: list[str],
    message_id: str | None,
    traceparent: str | None,
) -> list[AlertEvent]:
    """Make a message's alerts, and note them in `row`."""
    row.alerted = {**row.alerted, _alerted_key(message_id): (row.revision, reasons)}
    return [
        AlertEvent(
            **vars(alert),
            trigger=Trigger(row.born, row.revision, None),
            mood=reading.strategy.mood,
            traceparent=traceparent,
            timestamp=reading.state.timestamp,
            setbacks_in_a_row=reading.state.setbacks_in_a_row,
            cause=reading.state.cause,
        )
        for alert in alerts_raised_by(session_id, row, message_id)
    ]


def alerts_raised_by(session_id: str, row: Row, message_id: str | None) -> list[Alert]:
    """The alerts of a recent message. Without an id, it must be the row's last message."""
    if not row.alerted or not (noted := row.alerted.get(_alerted_key(message_id))):
        return []
    revision, reasons = noted
    stem = _id_stem(session_id, row.born, revision)
    return [
        Alert(f"{stem}.alert.{reason}", session_id, reason, message_id, row.labels)
        for reason in reasons
    ]


def turn_event(
    message: Message, row: Row, reading: Reading, time: int, traceparent: str | None, is_late: bool
) -> TurnEvent:
    state = reading.state
    return TurnEvent(
        event_id=f"{_id_stem(message.session_id, row.born, row.revision)}.turn",
        session_id=message.session_id,
        message_id=message.id,
        timestamp=time,
        labels=row.labels,
        traceparent=traceparent,
        frustration=state.frustration,
        playfulness=state.playfulness,
        urgency=state.urgency,
        curiosity=state.curiosity,
        fatigue=state.fatigue,
        engagement=state.engagement,
        valence=state.valence,
        arousal=state.arousal,
        confidence=state.confidence,
        emotion=state.emotion,
        setback=state.setback,
        setbacks_in_a_row=state.setbacks_in_a_row,
        cause=state.cause,
        mood=reading.strategy.mood,
        hint=reading.hint,
        hint_withheld=reading.hint_withheld,
        late=is_late,
    )


def _id_stem(session_id: str, born: int, revision: int, silence_at: int | None = None) -> str:
    return f"{digest(session_id)}.{born}.{revision}.{silence_at or 0}"


def _alerted_key(message_id: str | None) -> str:
    return digest(message_id) if message_id else ""


def plan(row: Row, window: Window, state: State, half_life_ms: int) -> None:
    """Note when silence will end the style, halve a mood and empty the window."""
    row.due = []
    row.lapses_at = window.style_ends_at
    if (expires_at := window.expires_at) is None:
        return
    times = {expires_at, row.lapses_at or expires_at}
    mood = max(state.frustration, state.playfulness, state.urgency, state.curiosity, state.fatigue)
    if mood >= 2 * NOTABLE_MOVE:
        times.add(min(state.timestamp + half_life_ms, expires_at))
    row.due = sorted(times)


def set_wake_time(row: Row) -> None:
    first = row.due[0] if row.due else 0
    row.wakes_at = row.arrival + BACKLOG_GRACE_MS if 0 < first <= row.arrival else first

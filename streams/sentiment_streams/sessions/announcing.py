"""Which readings are worth an event, the events themselves, and when silence will bring more."""

from bisect import insort
from operator import attrgetter

from msgspec import Struct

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
from sentiment_streams.sessions.holdout import Trial, withhold
from sentiment_streams.sessions.row import Row
from sentiment_streams.sessions.session import Session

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
    emotion, frustration, playfulness, urgency, curiosity, fatigue, engagement = row.announced
    return bool(
        state.emotion != emotion
        or abs(state.frustration - frustration) >= NOTABLE_MOVE
        or abs(state.playfulness - playfulness) >= NOTABLE_MOVE
        or abs(state.urgency - urgency) >= NOTABLE_MOVE
        or abs(state.curiosity - curiosity) >= NOTABLE_MOVE
        or abs(state.fatigue - fatigue) >= NOTABLE_MOVE
        or abs(state.engagement - engagement) >= NOTABLE_ENGAGEMENT_MOVE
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
    session: Session,
    reading: Reading,
    message_id: str | None = None,
    traceparent: str | None = None,
    *,
    silence_at: int | None = None,
) -> list[Event]:
    """Make the events for a reading, and note them in the session's row."""
    row, state, strategy = session.row, reading.state, reading.strategy
    stem = _id_stem(session.id_digest, row.born, row.revision, silence_at)
    trigger = Trigger(row.born, row.revision, silence_at)
    shared = session.id, trigger, strategy.mood, message_id, row.labels, traceparent
    events: list[Event] = [StateEvent(f"{stem}.state", *shared, state=state)]
    if strategy.mood != row.mood:
        change = StrategyEvent(
            f"{stem}.strategy",
            *shared,
            strategy=strategy,
            previous_style=row.style,
            previous_mood=row.mood,
            timestamp=state.timestamp,
            cause=state.cause,
            lapses_at=row.lapses_at if strategy.mood else None,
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
    row.alerted[_alerted_key(message_id)] = row.revision, reasons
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
    stem = _id_stem(digest(session_id), row.born, revision)
    return [
        Alert(f"{stem}.alert.{reason}", session_id, reason, message_id, row.labels)
        for reason in reasons
    ]


class Turn(Struct):
    """One of the person's turns. Few services want its event, so that is made on demand."""

    message: Message
    reading: Reading
    time: int
    born: int
    revision: int
    labels: dict[str, str]
    trial: Trial | None
    traceparent: str | None
    is_late: bool

    def event(self) -> TurnEvent:
        message, reading = self.message, withhold(self.reading, self.trial)
        state = reading.state
        return TurnEvent(
            event_id=f"{_id_stem(digest(message.session_id), self.born, self.revision)}.turn",
            session_id=message.session_id,
            message_id=message.id,
            timestamp=self.time,
            labels=self.labels,
            traceparent=self.traceparent,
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
            late=self.is_late,
        )


def _id_stem(id_digest: str, born: int, revision: int, silence_at: int | None = None) -> str:
    return f"{id_digest}.{born}.{revision}.{silence_at or 0}"


def _alerted_key(message_id: str | None) -> str:
    return digest(message_id) if message_id else ""


def plan_timers(row: Row, window: Window, state: State, half_life_ms: int) -> None:
    """Note when silence will end the style, halve a mood and empty the window."""
    row.lapses_at = lapses_at = window.style_ends_at
    if (expires_at := window.expires_at) is None:
        row.due = []
        return
    row.due = due = (
        [lapses_at, expires_at] if lapses_at and lapses_at < expires_at else [expires_at]
    )
    mood = max(state.frustration, state.playfulness, state.urgency, state.curiosity, state.fatigue)
    halved_at = state.timestamp + half_life_ms
    if mood >= 2 * NOTABLE_MOVE and halved_at < expires_at and halved_at != lapses_at:
        insort(due, halved_at)


def set_wake_time(row: Row) -> None:
    first = row.due[0] if row.due else 0
    row.wakes_at = row.arrival + BACKLOG_GRACE_MS if 0 < first <= row.arrival else first

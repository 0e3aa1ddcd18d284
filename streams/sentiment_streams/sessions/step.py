"""The one pure function behind both runtimes: a row and a record give a new row and events.

Only records change a row, and nothing here reads a clock. So a replay gives the same rows, and
the same events under the same ids.
"""

from base64 import urlsafe_b64encode
from dataclasses import dataclass
from hashlib import blake2b
from operator import attrgetter, sub
from typing import Any

from sentiment_engine import DIMENSIONS, Engine, Message, Reading, State, Style, Window
from sentiment_streams.limits import REMEMBERED_IDS
from sentiment_streams.records import (
    Event,
    Feedback,
    FeedbackRecord,
    Record,
    StateEvent,
    StrategyEvent,
    Trigger,
)
from sentiment_streams.sessions.row import Origin, Row

NOTABLE_MOVE = 0.1
"""How far a mood must move from its announced value to earn a state event."""
NOTABLE_ENGAGEMENT_MOVE = 0.25
"""Engagement swings with every message's length, and starts no strategy."""
BACKLOG_GRACE_MS = 2_000
"""How long the timer waits for the next of a run of old messages, before it announces decay."""

_DIGEST_LENGTH = 8
_IDS_LENGTH = REMEMBERED_IDS * (_DIGEST_LENGTH + 1)
_summarise = attrgetter("emotion", *DIMENSIONS)


@dataclass(slots=True)
class Outcome:
    row: Row
    events: list[Event]
    reading: Reading
    """As of the record."""
    taken_as: str
    """`duplicate`, `reset`, `feedback`, or how the window took a message."""
    feedback: Feedback | None = None


def step(
    engine: Engine, row: Row | None, record: Record, origin: Origin, announced_until_ms: int = 0
) -> Outcome | None:
    """Apply a record, or return `None` if the row has been through it before.

    `announced_until_ms` is how far a timer has run for this row. It matters only if the timer beat
    a record that was already on its way, and then it keeps the events in one unbroken chain.
    """
    if row is not None and row.has_seen(origin):
        return None
    session_id, arrival = record.session_id, origin.arrival
    time = _event_time(record, arrival)
    expired = row is not None and arrival >= row.arrival + engine.config.max_age_ms
    events: list[Event] = []
    if row is not None and row.due:
        until = arrival if expired or arrival >= row.wakes_at else time
        row, events = pass_time(engine, session_id, row, max(until, announced_until_ms))
    if row is None or expired:
        row = Row(born=arrival)

    window = engine.window(row.window)
    ids, feedback = row.ids, None
    taken_as: str
    if isinstance(record, Message):
        id_digest = record.id and digest(record.id)
        if id_digest and id_digest in ids:
            reading = last_reading(window, arrival)
            return Outcome(_pass_over(row, origin), events, reading, "duplicate")
        if id_digest:
            ids = f"{id_digest} {ids}"[:_IDS_LENGTH]
        reading = window.push(_at(time, record))
        taken_as = window.last_turn
    elif isinstance(record, FeedbackRecord):
        reading, taken_as = window.read(arrival), "feedback"
        if not reading.state.window_size:
            return Outcome(_pass_over(row, origin), events, reading, taken_as)
        feedback = _keep_verdict(record, reading, window)
        if record.verdict == "right":
            return Outcome(_pass_over(row, origin), events, reading, taken_as, feedback)
        reading = window.correct(record.actual, arrival)
    else:
        window.reset()
        reading, taken_as = window.read(arrival), "reset"

    row = _advance(row, origin)
    row.ids, row.window = ids, window.snapshot()
    if reading.strategy.style != row.style or _has_moved(row.announced, reading.state):
        events += _announce(session_id, row, reading)
    _plan(row, window, reading.state, engine.config.half_life_ms)
    return Outcome(row, events, reading, taken_as, feedback)


def pass_time(engine: Engine, session_id: str, row: Row, until: int) -> tuple[Row, list[Event]]:
    """The events that silence brings up to `until`, and the row as if they were announced."""
    if not row.due or row.due[0] > until:
        return row, []
    window, row = engine.window(row.window), Row(**vars(row))
    events: list[Event] = []
    for time in row.due:
        if time <= until:
            events += _announce(session_id, row, window.read(time), silence_at=time)
    row.due = [time for time in row.due if time > until]
    row.wakes_at = row.due[0] if row.due else 0
    return row, events


def last_reading(window: Window, arrival: int) -> Reading:
    """The reading as of the window's last message, or as of `arrival` if it has had none."""
    return window.read(arrival if window.latest is None else None)


def digest(text: str) -> str:
    """A short stand-in for an id, which may be long or hold words."""
    return urlsafe_b64encode(blake2b(text.encode(), digest_size=6).digest()).decode()


def _event_time(record: Record, arrival: int) -> int:
    if not isinstance(record, Message) or record.timestamp is None:
        return arrival
    return min(record.timestamp, arrival)


def _at(time: int, message: Message) -> Message:
    if message.timestamp == time:
        return message
    return Message(message.role, message.content, time, message.id, message.timezone)


def _advance(row: Row, origin: Origin) -> Row:
    arrival = max(row.arrival, origin.arrival)
    row = Row(**vars(row))
    row.revision += 1
    row.arrival = arrival
    # Brokers' clocks differ, so only the greatest arrival so far is safe to compare with.
    partition = str(origin.partition)
    latest = max(origin.arrival, row.seen.get(partition, (0, 0))[1])
    row.seen = {**row.seen, partition: [origin.offset, latest]}
    return row


def _pass_over(row: Row, origin: Origin) -> Row:
    """Count a record that leaves the window as it is, without putting off the row's eviction."""
    passed = _advance(row, origin)
    passed.arrival = row.arrival or passed.arrival
    return passed


def _has_moved(announced: list[Any] | None, state: State) -> bool:
    if announced is None or not state.window_size:
        return (announced is None) != (not state.window_size)
    emotion, *moods, engagement = _summarise(state)
    return bool(
        emotion != announced[0]
        or max(map(abs, map(sub, moods, announced[1:]))) >= NOTABLE_MOVE
        or abs(engagement - announced[-1]) >= NOTABLE_ENGAGEMENT_MOVE
    )


def _announce(
    session_id: str, row: Row, reading: Reading, silence_at: int | None = None
) -> list[Event]:
    """Make the events for a reading, and note them in `row`, which must be a fresh copy."""
    state, strategy = reading.state, reading.strategy
    stem = f"{digest(session_id)}.{row.born}.{row.revision}.{silence_at or 0}"
    trigger = Trigger(row.born, row.revision, silence_at)
    events: list[Event] = [StateEvent(f"{stem}.state", session_id, trigger, state)]
    previous: Style = row.style
    if strategy.style != previous:
        event_id = f"{stem}.strategy"
        events.append(
            StrategyEvent(event_id, session_id, trigger, strategy, previous, state.timestamp)
        )
    row.style = strategy.style
    row.announced = list(_summarise(state)) if state.window_size else None
    return events


def _plan(row: Row, window: Window, state: State, half_life_ms: int) -> None:
    """Note when silence will end the style, halve a mood and empty the window."""
    row.due, row.wakes_at = [], 0
    if (expires_at := window.expires_at) is None:
        return
    times = {expires_at, window.style_ends_at or expires_at}
    mood = max(state.frustration, state.playfulness, state.urgency, state.curiosity, state.fatigue)
    if mood >= 2 * NOTABLE_MOVE:
        times.add(min(state.timestamp + half_life_ms, expires_at))
    row.due = sorted(times)
    row.wakes_at = row.due[0] if row.due[0] > row.arrival else row.arrival + BACKLOG_GRACE_MS


def _keep_verdict(record: FeedbackRecord, reading: Reading, window: Window) -> Feedback:
    return Feedback(
        verdict=record.verdict,
        actual=record.actual,
        style=reading.strategy.style,
        dimensions={name: getattr(reading.state, name) for name in DIMENSIONS},
        signals={signal.name: signal.score for signal in reading.state.signals},
        cues=window.cues(),
    )

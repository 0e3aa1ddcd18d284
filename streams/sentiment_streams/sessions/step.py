"""The one pure function behind both runtimes: a row and a record give a new row and events.

Only records change a row, and nothing here reads a clock. So a replay gives the same rows, and
the same events under the same ids.

Records from different partitions can be read out of order. A *late* record is one that first landed
before the record that last set the mood. It counts in its own place, and leaves that mood standing.
"""

from dataclasses import dataclass, field, replace

from sentiment_engine import DIMENSIONS, Engine, Message, Reading, Window
from sentiment_engine.repeats import with_id
from sentiment_streams.records import (
    AlertEvent,
    AnyEvent,
    Event,
    Feedback,
    FeedbackRecord,
    Record,
    TimedRecord,
    TurnEvent,
)
from sentiment_streams.sessions.alerts import PERSONS_TURNS, STALE_AFTER_MS, check_alerts
from sentiment_streams.sessions.announcing import (
    announce,
    announce_alerts,
    is_news,
    plan,
    turn_event,
)
from sentiment_streams.sessions.holdout import FollowUp, enrol, take_turn, withhold
from sentiment_streams.sessions.row import Origin, Row


@dataclass(slots=True)
class Outcome:
    row: Row
    events: list[Event]
    """Those of state and strategy."""
    reading: Reading
    """As of the record."""
    taken_as: str
    """`duplicate`, `reset`, `feedback`, or how the window took a message."""
    feedback: Feedback | None = None
    follow_up: FollowUp | None = None
    alerts: list[AlertEvent] = field(default_factory=list)
    turn: TurnEvent | None = None
    """If the record is one of the person's turns."""
    is_stale: bool = False
    """Whether it is a message that came too late to raise an alert."""

    def to_send(self, turn_events: bool) -> list[AnyEvent]:
        turns = [self.turn] if turn_events and self.turn else []
        return [*self.events, *self.alerts, *turns]


def step(
    engine: Engine,
    row: Row | None,
    record: Record,
    origin: Origin,
    announced_until_ms: int = 0,
    hint_holdout: float = 0,
) -> Outcome | None:
    """Apply a record, or return `None` if the row has seen it or a newer reset has cancelled it.

    `announced_until_ms` is how far a timer has run for this row. If a clock was wrong, the timer
    may be ahead of the record, and then this keeps the events in one unbroken chain.
    """
    if row is not None and (row.has_seen(origin) or origin.precedes(row.last_reset)):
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
    elif not row.revision:
        row = Row(born=max(arrival, row.born), seen=row.seen, last_reset=row.last_reset)

    window = engine.window(row.window)
    is_late = origin.precedes(row.last_turn)
    landing = [origin.partition, arrival]
    ids, labels, message_id, feedback = row.ids, row.labels, None, None
    trial = row.trial if row.trial and time < (window.expires_at or 0) else None
    taken_as: str
    if isinstance(record, TimedRecord):
        if message_id := record.id:
            if (with_this_one := with_id(ids, message_id)) is None:
                reading = last_reading(window, arrival)
                return Outcome(_pass_over(row, origin), events, reading, "duplicate")
            ids = with_this_one
        if isinstance(record, Message) and record.labels:
            labels = labels if labels and row.has_newer_than(origin) else dict(record.labels)
        reading, taken_as = _count(window, record, time, is_late)
    elif isinstance(record, FeedbackRecord):
        reading, taken_as = window.read(arrival), "feedback"
        if is_late or not reading.state.window_size:  # The reading that it judged is gone.
            return Outcome(_pass_over(row, origin), events, reading, taken_as)
        feedback = _keep_verdict(record, reading, window)
        if record.verdict == "right":
            return Outcome(_pass_over(row, origin), events, reading, taken_as, feedback)
        reading = window.correct(record.actual, arrival)
    else:
        if is_late:
            window.forget_before(arrival)
        else:
            window.reset()
        reading, taken_as = last_reading(window, arrival), "reset"
        row = replace(row, last_reset=landing, episode=row.episode if is_late else None)
        if not row.revision:
            return Outcome(_pass_over(row, origin), events, reading, taken_as)

    row = _advance(row, origin)
    row.ids, row.labels, row.window = ids, labels, window.snapshot()
    if not is_late and (feedback or taken_as in PERSONS_TURNS):
        row.last_turn = landing
    plan(row, window, reading.state, engine.config.half_life_ms)
    if is_news(row, reading):
        trace = origin.traceparent
        events += announce(session_id, row, reading, message_id=message_id, traceparent=trace)
    row.trial = follow_up = None
    if hint_holdout and reading.state.window_size:
        trial = enrol(trial, session_id, time, hint_holdout)
        row.trial, follow_up = (trial, None) if is_late else take_turn(trial, taken_as, reading)
    outcome = Outcome(row, events, reading, taken_as, feedback, follow_up)
    if isinstance(record, TimedRecord):
        _add_alerts(outcome, window, record, origin, is_late)
    if isinstance(record, Message) and taken_as in PERSONS_TURNS:
        # After a late message, the window's reading is still that of the newer turn.
        own = withhold(engine.window().push(record, time) if is_late else reading, row.trial)
        outcome.turn = turn_event(record, row, own, time, origin.traceparent, is_late)
    return outcome


def pass_time(engine: Engine, session_id: str, row: Row, until: int) -> tuple[Row, list[Event]]:
    """The events that silence brings up to `until`, and the row as if they were announced."""
    if not row.due or row.due[0] > until:
        return row, []
    window, row = engine.window(row.window), Row(**vars(row))
    events: list[Event] = []
    for time in row.due:
        if time <= until:
            events += announce(session_id, row, window.read(time), silence_at=time)
    row.due = [time for time in row.due if time > until]
    row.wakes_at = row.due[0] if row.due else 0
    return row, events


def last_reading(window: Window, arrival: int) -> Reading:
    """The reading as of the window's last message, or as of `arrival` if it has had none."""
    return window.read(arrival if window.latest is None else None)


def _count(window: Window, record: TimedRecord, time: int, is_late: bool) -> tuple[Reading, str]:
    if isinstance(record, Message):
        if is_late:
            return window.insert(record, time), window.last_turn
        return window.push(record, time, skip_repeats=False), window.last_turn
    # An action adds only to the person's next turn, which a late one has missed.
    return window.read() if is_late else window.act(record.action, time), "action"


def _add_alerts(
    outcome: Outcome, window: Window, record: TimedRecord, origin: Origin, is_late: bool
) -> None:
    row, reading = outcome.row, outcome.reading
    is_stale = is_late or origin.arrival - _event_time(record, origin.arrival) > STALE_AFTER_MS
    reasons: list[str] = []
    if not is_late:
        row.episode, reasons = check_alerts(row.episode, window, reading, is_stale=is_stale)
    outcome.is_stale = is_stale
    outcome.alerts = announce_alerts(
        record.session_id, row, reading, reasons, record.id, origin.traceparent
    )


def _event_time(record: Record, arrival: int) -> int:
    if not isinstance(record, TimedRecord) or record.timestamp is None:
        return arrival
    return min(record.timestamp, arrival)


def _advance(row: Row, origin: Origin) -> Row:
    arrival = max(row.arrival, origin.arrival)
    row = Row(**vars(row))
    row.revision += 1
    row.arrival = arrival
    row.note_seen(origin)
    return row


def _pass_over(row: Row, origin: Origin) -> Row:
    """Count a record that leaves the window as it is, without putting off the row's eviction."""
    passed = _advance(row, origin)
    passed.arrival = row.arrival or passed.arrival
    if not row.revision:  # There is no session, so this is a placeholder.
        passed.revision = 0
    return passed


def _keep_verdict(record: FeedbackRecord, reading: Reading, window: Window) -> Feedback:
    return Feedback(
        verdict=record.verdict,
        actual=record.actual,
        style=reading.strategy.style,
        dimensions={name: getattr(reading.state, name) for name in DIMENSIONS},
        signals={signal.name: signal.score for signal in reading.state.signals},
        cues=window.cues(),
    )

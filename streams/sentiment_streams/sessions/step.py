"""The one function behind both runtimes: it applies a record to a session, and gives the events.

Only records change a row, and nothing here reads a clock or does I/O. So a replay gives the same
rows, and the same events under the same ids.

Records from different partitions can be read out of order. A *late* record is one older than
the record that last set the mood. It counts in its own place, and leaves that mood standing.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from sentiment_engine import DIMENSIONS, Engine, Message, Reading, Window
from sentiment_engine.extract.scan import Scan
from sentiment_engine.repeats import with_id
from sentiment_streams.records import (
    ActionRecord,
    AlertEvent,
    AnyEvent,
    Event,
    Feedback,
    FeedbackRecord,
    Record,
    TimedRecord,
)
from sentiment_streams.sessions.alerts import (
    PERSONS_TURNS,
    STALE_AFTER_MS,
    check_alerts,
    check_late_alerts,
)
from sentiment_streams.sessions.announcing import (
    Turn,
    announce,
    announce_alerts,
    is_as_announced,
    is_news,
    plan_timers,
    set_wake_time,
)
from sentiment_streams.sessions.holdout import FollowUp, enrol, take_turn
from sentiment_streams.sessions.row import Origin, Row
from sentiment_streams.sessions.session import Session


class Outcome(Struct):
    """What came of one record. `row` and `reading` hold only until the session's next step."""

    session: Session
    events: list[Event]
    """Those of state and strategy."""
    taken_as: str = "duplicate"
    """`duplicate`, `reset`, `feedback`, `action`, or how the window took a message."""
    new_reading: Reading | None = None
    """None if the record gave no cause to read the window."""
    labels: Mapping[str, str] | None = None
    feedback: Feedback | None = None
    follow_up: FollowUp | None = None
    alerts: Sequence[AlertEvent] = ()
    turn: Turn | None = None
    """If the record is one of the person's turns."""
    is_stale: bool = False
    """Whether it is a message that came too late to raise an alert."""

    @property
    def row(self) -> Row:
        return self.session.row

    @property
    def reading(self) -> Reading:
        """As of the record."""
        return self.new_reading or last_reading(self.session.window, self.row.arrival)

    def to_send(self, turn_events: bool) -> list[AnyEvent]:
        if turn_events and self.turn:
            return [*self.events, *self.alerts, self.turn.event()]
        return [*self.events, *self.alerts]


def step(
    session: Session,
    record: Record,
    origin: Origin,
    hint_holdout: float = 0,
    scan: Scan | None = None,
) -> Outcome | None:
    """Apply a record, or return `None` if the row has seen it or a newer reset has cancelled it."""
    row = session.row
    if row.has_seen(origin) or (row.last_reset and origin.precedes(row.last_reset)):
        return None
    time = arrival = origin.arrival
    if isinstance(record, TimedRecord) and record.timestamp is not None:
        time = min(record.timestamp, arrival)
    outcome = Outcome(session, _catch_up(session, time, arrival))
    row, window = session.row, session.window
    is_late = origin.precedes(row.last_turn)
    if origin.source and isinstance(record, Message) and record.role == "user":
        # A reply's time may come from another clock, so it is not compared.
        is_late |= row.has_newer_source_turn(origin.source, time)
    trial = row.trial if row.trial and time < (window.expires_at or 0) else None

    message_id = None
    if isinstance(record, TimedRecord):
        reaches_window = _count(outcome, record, origin, time, is_late, scan)
        message_id = record.id
    elif isinstance(record, FeedbackRecord):
        reaches_window = _take_verdict(outcome, record, origin, is_late)
    else:
        reaches_window = _reset(outcome, origin, is_late)
    row.note_seen(origin)
    if not reaches_window:  # It is counted, but it does not put off the row's eviction.
        row.revision += bool(row.revision)  # A placeholder stays one.
        row.arrival = row.arrival or arrival
        return outcome

    row.revision += 1
    if arrival > row.arrival:
        row.arrival = arrival
    if not is_late and (outcome.feedback or outcome.taken_as in PERSONS_TURNS):
        row.note_turn(origin, time)
    row.trial = enrol(trial, session.id, time, hint_holdout) if hint_holdout and window else None
    if reading := outcome.new_reading:
        plan_timers(row, window, reading.state, session.engine.config.half_life_ms)
        if is_news(row, reading):
            outcome.events += announce(session, reading, message_id, origin.traceparent)
        if row.trial and not is_late:
            row.trial, outcome.follow_up = take_turn(row.trial, outcome.taken_as, reading)
    set_wake_time(row)
    if isinstance(record, TimedRecord):
        _add_alerts_and_turn(outcome, record, origin, time, is_late)
    return outcome


def scan_ahead(engine: Engine, records: Sequence[Record]) -> list[Scan | None]:
    """The `scan` for each record's step. The engine reads many texts quicker than one by one."""
    texts = {
        place: record.content
        for place, record in enumerate(records)
        if isinstance(record, Message) and record.role == "user"
    }
    scans = dict(zip(texts, engine.scan(texts.values()), strict=True))
    return [*map(scans.get, range(len(records)))]


def pass_time(session: Session, until: int) -> list[Event]:
    """Announce what silence brings up to `until`, leaving out what a timer has sent already."""
    row = session.row
    events: list[Event] = []
    while row.due and row.due[0] <= until:
        time, *row.due = row.due
        due = announce(session, session.window.read(time), silence_at=time)
        events += due if time > session.announced_until_ms else ()
        row.wakes_at = row.due[0] if row.due else 0
    return events


def last_reading(window: Window, arrival: int) -> Reading:
    """The reading as of the window's last message, or as of `arrival` if it has had none."""
    return window.read(arrival if window.latest is None else None)


def _catch_up(session: Session, time: int, arrival: int) -> list[Event]:
    """Give the events that are overdue, and start a new row if the session is over or unborn."""
    row = session.row
    has_expired = arrival >= row.arrival + session.engine.config.max_age_ms
    events: list[Event] = []
    if row.due and (row.due[0] <= arrival or session.announced_until_ms):
        until = arrival if has_expired or arrival >= row.wakes_at else time
        events = pass_time(session, max(until, session.announced_until_ms))
    session.announced_until_ms = 0
    if has_expired:
        session.row = Row(born=arrival)
        if session.window.latest is not None:
            session.window.reset()
    elif not row.revision:
        session.row = Row(born=max(arrival, row.born), seen=row.seen, last_reset=row.last_reset)
    return events


def _count(
    outcome: Outcome,
    record: TimedRecord,
    origin: Origin,
    time: int,
    is_late: bool,
    scan: Scan | None,
) -> bool:
    row, window = outcome.session.row, outcome.session.window
    if record.id:
        if (ids := with_id(row.ids, record.id)) is None:
            return False
        row.ids = ids
    if isinstance(record, ActionRecord):
        # An action adds only to the person's next turn, which a late one has missed.
        outcome.new_reading = window.read() if is_late else window.act(record.action, time)
        outcome.taken_as = "action"
        return True

    if record.labels and not (row.labels and (is_late or row.has_newer_than(origin))):
        row.labels = dict(record.labels)
    if is_late:
        outcome.new_reading = window.insert(record, time)
    elif record.role == "user":
        outcome.new_reading = window.push(record, time, skip_repeats=False, scan=scan)
    else:
        # Half of all messages are replies, and most change nothing until the person answers.
        window.note(record, time, skip_repeats=False)
        outcome.new_reading = None if is_as_announced(row, window) else window.read()
    outcome.taken_as, outcome.labels = window.last_turn, row.labels
    return True


def _take_verdict(outcome: Outcome, record: FeedbackRecord, origin: Origin, is_late: bool) -> bool:
    window = outcome.session.window
    outcome.taken_as = "feedback"
    outcome.new_reading = reading = window.read(origin.arrival)
    if is_late or not reading.state.window_size:  # The reading that it judged is gone.
        return False
    outcome.feedback = Feedback(
        verdict=record.verdict,
        actual=record.actual,
        style=reading.strategy.style,
        dimensions={name: getattr(reading.state, name) for name in DIMENSIONS},
        signals={signal.name: signal.score for signal in reading.state.signals},
        cues=window.verdict_cues(),
    )
    if record.verdict == "wrong":
        outcome.new_reading = window.correct(record.actual, origin.arrival)
    return record.verdict == "wrong"


def _reset(outcome: Outcome, origin: Origin, is_late: bool) -> bool:
    row, window = outcome.session.row, outcome.session.window
    if is_late:
        window.forget_before(origin.arrival)
    else:
        window.reset()
        row.episode = None
    row.last_reset = [origin.partition, origin.arrival]
    outcome.taken_as, outcome.new_reading = "reset", last_reading(window, origin.arrival)
    return bool(row.revision)


def _add_alerts_and_turn(
    outcome: Outcome, record: TimedRecord, origin: Origin, time: int, is_late: bool
) -> None:
    session, reading, trace = outcome.session, outcome.new_reading, origin.traceparent
    row = session.row
    outcome.is_stale = is_stale = origin.arrival - time > STALE_AFTER_MS
    for key in [*row.alerted] if row.alerted else ():
        if not (key and key in row.ids):  # It is kept while a retry of its message would be known.
            del row.alerted[key]
    if reading is None:
        return
    turn = record if isinstance(record, Message) and outcome.taken_as in PERSONS_TURNS else None
    own = reading
    reasons: list[str] = []
    if not is_late:
        row.episode, reasons = check_alerts(row.episode, session.window, reading, is_stale=is_stale)
    elif turn:
        # After a late message, the window's reading is still that of the newer turn.
        alone = session.engine.window()
        own = alone.push(turn, time)
        if not is_stale:
            row.episode, reasons = check_late_alerts(row.episode, alone, own)
    if reasons:
        outcome.alerts = announce_alerts(session.id, row, reading, reasons, record.id, trace)
    if turn:
        outcome.turn = Turn(
            turn, own, time, row.born, row.revision, row.labels, row.trial, trace, is_late
        )

"""What the topics should hold, worked out with the library alone, beside what they do hold."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import msgspec

from sentiment_engine import Engine, Message
from sentiment_streams.kafka.wire import (
    HEARTBEAT_KEY,
    ORIGIN,
    PATTERN_DELAY_MS,
    SOURCE,
    home_partition,
)
from sentiment_streams.records import Pattern
from sentiment_streams.sessions.alerts import STALE_AFTER_MS, check_alerts, check_late_alerts
from sentiment_streams.sessions.patterns import PatternExtractor
from tests.faults.bad_header import has_bad_header
from tests.faults.load import BAD_RECORDS, TOO_LARGE, source_topic


class Change(NamedTuple):
    """What a strategy event says."""

    previous_style: str
    style: str
    timestamp: int
    previous_mood: str | None
    mood: str | None
    cause: str | None
    lapses_at: int | None
    message_id: str | None
    labels: dict
    traceparent: str | None


class Alert(NamedTuple):
    reason: str
    message_id: str | None
    labels: dict
    traceparent: str | None


class Turn(NamedTuple):
    timestamp: int
    frustration: float
    setback: float
    setbacks_in_a_row: int
    hint: str
    late: bool
    message_id: str | None
    labels: dict
    traceparent: str | None


@dataclass
class Session:
    records: int = 0
    changes: list = field(default_factory=list)
    alerts: list = field(default_factory=list)
    turns: list = field(default_factory=list)
    window: dict | None = None


@dataclass
class Picture:
    sessions: dict = field(default_factory=lambda: defaultdict(Session))
    dead_letters: int = 0
    verdicts: int = 0
    late_records: int = 0
    repeated_events: int = 0
    repeated_copies: int = 0
    outdated_rows: int = 0
    """Written over a later row of the same session, and so by a former owner."""


class Landing(NamedTuple):
    """Where and when a record first landed."""

    partition: int
    offset: int
    arrival: int

    def is_older_than(self, other):
        return bool(other and other.partition != self.partition and self.arrival < other.arrival)


def is_refused(record):
    return record.value() in (*BAD_RECORDS, TOO_LARGE) or has_bad_header(record)


def published(kafka):
    """Each record that a producer committed, by its landing, in the order that it got home.

    That order is the only thing taken from the workers' forwarded copies. A record that they have
    not forwarded comes last, so it is expected all the same.
    """
    homes = kafka.partition_count(kafka.topics.windows)
    originals, order = {}, {}
    for record in kafka.read(kafka.topics.messages):
        if origin := headers_of(record).get(ORIGIN):
            order.setdefault(Landing(*map(int, origin.split(b":"))))
            continue
        landing = Landing(record.partition(), record.offset(), record.timestamp()[1])
        originals[landing] = record
        if not is_refused(record):
            session_id = json.loads(record.value()).get("session_id")
            key = session_id.encode() if session_id else record.key()
            if home_partition(key, homes) == landing.partition:
                order.setdefault(landing)
    # A copy may have been written after its original's partition was read to the end.
    return [(landing, originals[landing]) for landing in order | originals if landing in originals]


def headers_of(record):
    return {} if has_bad_header(record) else dict(record.headers() or ())


def traceparent_of(record):
    return headers_of(record).get("traceparent", b"").decode() or None


def last_change(session):
    return session.changes[-1] if session.changes else Change(None, "neutral", *[None] * 8)


@dataclass
class History:
    """What the rules for late records need to know of a session."""

    newest: dict = field(default_factory=dict)
    last_turn: Landing | None = None
    last_source_turn: tuple | None = None
    """Its partition in the source, and its time."""
    last_reset: Landing | None = None
    ids: set = field(default_factory=set)
    labels: dict = field(default_factory=dict)
    episode: dict | None = None


class Originals:
    """The source topic's messages. Only their order and arrival are taken from the copies."""

    def __init__(self, kafka):
        topic = source_topic(kafka)
        records = kafka.read(topic) if topic in kafka.topic_names() else []
        self.refused = sum(record.value() is not None for record in filter(is_refused, records))
        self.uncopied = {
            (record.partition(), record.offset()): record
            for record in records
            if not is_refused(record) and json.loads(record.value())["kind"] == "message"
        }
        self._last_offsets = {}

    def take(self, copy):
        """The original of a copy, or None if it has been copied before."""
        _topic, partition, _epoch, offset = headers_of(copy)[SOURCE].split(b":")
        if original := self.uncopied.pop((int(partition), int(offset)), None):
            assert int(offset) > self._last_offsets.get((copy.key(), partition), -1), "out of order"
            self._last_offsets[copy.key(), partition] = int(offset)
        return original


def mapped(original):
    theirs, (_, stamp) = json.loads(original.value()), original.timestamp()
    return {
        "session_id": theirs["chat"]["id"],
        "role": {"customer": "user", "bot": "assistant"}[theirs["author"]["type"]],
        "content": theirs["body"]["text"],
        "id": theirs["ref"],
        "labels": theirs["org"] and {"tenant": theirs["org"]},
        "timestamp": stamp if stamp > 1 else None,
        "source_partition": original.partition(),
    }


def engines_by_time(kafka, config):
    """Each engine, after the time from which it is in force."""
    engines, extractors = [(0, Engine(config))], []
    for record in kafka.read(kafka.topics.patterns):
        entry = json.loads(record.value())
        config = replace(config, **entry.get("calibration", {}))
        extractors += [PatternExtractor(Pattern(**entry["pattern"]))] if "pattern" in entry else []
        since = record.timestamp()[1] + PATTERN_DELAY_MS
        engines.append((since, Engine(config).with_extractors(extractors)))
    return engines


def expect(kafka, records, config):
    picture, engines = Picture(), engines_by_time(kafka, config)
    histories, originals = defaultdict(History), Originals(kafka)
    for landing, record in records:
        if is_refused(record):
            picture.dead_letters += 1
            continue
        if SOURCE not in headers_of(record):
            fields, traceparent = json.loads(record.value()), traceparent_of(record)
        elif original := originals.take(record):
            fields, traceparent = mapped(original), traceparent_of(original)
        else:
            picture.repeated_copies += 1
            continue
        history = histories[fields["session_id"]]
        if landing.is_older_than(history.last_reset):
            picture.late_records += 1
        else:
            engine = next(each for since, each in reversed(engines) if since <= landing.arrival)
            apply(picture, history, engine, fields, landing, traceparent)
    picture.dead_letters += originals.refused
    for original in originals.uncopied.values():
        picture.sessions[mapped(original)["session_id"]].records += 1
    return without_scoring(picture)


def apply(picture, history, engine, fields, landing, traceparent):
    kind, arrival = fields.get("type"), landing.arrival
    is_behind_any = any(map(landing.is_older_than, history.newest.values()))
    history.newest[landing.partition] = landing
    if kind == "reset":
        history.last_reset = landing
    if kind in ("reset", "feedback") and fields["session_id"] not in picture.sessions:
        return

    session = picture.sessions[fields["session_id"]]
    session.records += 1
    # Under a new calibration, even a record that is skipped has the style chosen again.
    window = engine.window(session.window)
    session.window = msgspec.json.decode(msgspec.json.encode(window.snapshot()))
    if fields.get("id") in history.ids:
        return
    history.ids |= {fields.get("id")} - {None}
    time = min(fields.get("timestamp") or arrival, arrival)
    is_late, source = landing.is_older_than(history.last_turn), fields.get("source_partition")
    if source is not None and fields["role"] == "user" and history.last_source_turn:
        is_late |= source != history.last_source_turn[0] and time < history.last_source_turn[1]
    if not ((is_behind_any or is_late) and history.labels):
        history.labels = fields.get("labels") or history.labels
    picture.late_records += is_late
    before = last_change(session)
    if kind == "reset" and is_late:
        window.forget_before(arrival)
        reading = window.read()
    elif kind == "reset":
        window.reset()
        reading, history.episode = window.read(arrival), None
    elif kind == "feedback":
        if is_late or not len(window):
            return
        picture.verdicts += 1
        reading, history.last_turn = window.correct(fields["actual"], arrival), landing
    elif kind == "action":
        reading = window.read() if is_late else window.act(fields["action"], time)
    elif is_late:
        reading = window.insert(Message(fields["role"], fields["content"]), time)
    else:
        reading = window.push(Message(fields["role"], fields["content"], time))
        if fields["role"] == "user":
            history.last_turn = landing
            history.last_source_turn = (
                history.last_source_turn if source is None else (source, time)
            )
    context = fields.get("id"), history.labels, traceparent
    is_stale, own, reasons = arrival - time > STALE_AFTER_MS, reading, []
    if kind is None and not is_late:
        history.episode, reasons = check_alerts(history.episode, window, reading, is_stale=is_stale)
    elif fields.get("role") == "user":
        alone = engine.window()
        own = alone.push(Message("user", fields["content"], time))
        if not is_stale:
            history.episode, reasons = check_late_alerts(history.episode, alone, own)
    session.alerts += [Alert(reason, *context) for reason in reasons]
    if fields.get("role") == "user":
        scores = own.state.frustration, own.state.setback, own.state.setbacks_in_a_row
        session.turns.append(Turn(time, *scores, own.hint, is_late, *context))
    if reading.strategy.mood != before.mood:
        change = Change(
            previous_style=before.style,
            style=reading.strategy.style,
            timestamp=reading.state.timestamp,
            previous_mood=before.mood,
            mood=reading.strategy.mood,
            cause=reading.state.cause,
            lapses_at=window.style_ends_at,
            message_id=fields.get("id"),
            labels=history.labels,
            traceparent=traceparent,
        )
        session.changes.append(change)
    session.window = msgspec.json.decode(msgspec.json.encode(window.snapshot()))


def without_scoring(picture):
    """A window notes which patterns it last met, which is no part of what it holds."""
    for session in picture.sessions.values():
        (session.window or {}).pop("scoring", None)
    return picture


def observe(kafka):
    picture, topics = Picture(), kafka.topics
    partitions = kafka.partition_count(topics.windows)
    for record in kafka.read(topics.windows):
        is_row = record.key() != HEARTBEAT_KEY and (record.value() or b"").startswith(b"{")
        if is_row and record.partition() == home_partition(record.key(), partitions):
            # The last one written counts, since that is the one that compaction keeps.
            if not (row := msgspec.json.decode(record.value())).get("revision"):
                continue  # A placeholder for a session that did not exist.
            session = picture.sessions[record.key().decode()]
            picture.outdated_rows += row["revision"] < session.records
            session.records, session.window = row["revision"], row["window"]

    for topic, shape, name in (
        (topics.strategy, Change, "changes"),
        (topics.alerts, Alert, "alerts"),
        (topics.turns, Turn, "turns"),
    ):
        for event in distinct_events(kafka, topic, picture):
            said = event | event.get("strategy", {})
            of_session = getattr(picture.sessions[event["session_id"]], name)
            of_session.append(shape(*(said[each] for each in shape._fields)))

    picture.dead_letters = len({tuple(r.headers()) for r in kafka.read(topics.dead_letters)})
    picture.verdicts = len({record.key() for record in kafka.read(topics.feedback)})
    return without_scoring(picture)


def distinct_events(kafka, topic, picture):
    """Each event as it was first sent. A repeat must be the same in every field."""
    first_sent = {}
    for record in sorted(kafka.read(topic), key=lambda record: record.timestamp()[1]):
        event = json.loads(record.value())
        picture.repeated_events += event["event_id"] in first_sent
        assert first_sent.setdefault(event["event_id"], event) == event, "one id, two events"
        assert event["traceparent"] == traceparent_of(record)
    return first_sent.values()


def differences(expected, actual):
    found = [
        f"{name}: expected {getattr(expected, name)}, found {getattr(actual, name)}"
        for name in ("dead_letters", "verdicts")
        if getattr(expected, name) != getattr(actual, name)
    ]
    for session_id in sorted({*expected.sessions, *actual.sessions}):
        wanted = expected.sessions.get(session_id, Session())
        got = actual.sessions.get(session_id, Session())
        found += [
            f"{session_id} {name}: expected {getattr(wanted, name)}, found {getattr(got, name)}"
            for name in ("records", "changes", "alerts", "turns", "window")
            if getattr(wanted, name) != getattr(got, name)
        ][:1]
    return found

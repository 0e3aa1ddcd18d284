"""What the topics should hold, worked out with the library alone, beside what they do hold."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from sentiment_engine import Engine, Message
from sentiment_streams.kafka.wire import (
    HEARTBEAT_KEY,
    ORIGIN,
    PATTERN_DELAY_MS,
    home_partition,
)
from sentiment_streams.records import Pattern
from sentiment_streams.sessions.patterns import PatternExtractor
from tests.faults.bad_header import has_bad_header
from tests.faults.load import BAD_RECORDS, TOO_LARGE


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


@dataclass
class Session:
    records: int = 0
    changes: list = field(default_factory=list)
    window: dict | None = None


@dataclass
class Picture:
    sessions: dict = field(default_factory=lambda: defaultdict(Session))
    dead_letters: int = 0
    verdicts: int = 0
    repeated_events: int = 0
    outdated_rows: int = 0
    """Written over a later row of the same session, and so by a former owner."""


def published(kafka):
    """The records that producers committed, without the copies that workers forwarded."""
    records = kafka.read(kafka.topics.messages)
    records.sort(key=lambda record: record.timestamp()[1])  # Added partitions move a session.
    return [record for record in records if ORIGIN not in headers_of(record)]


def headers_of(record):
    return {} if has_bad_header(record) else dict(record.headers() or ())


def traceparent_of(record):
    return headers_of(record).get("traceparent", b"").decode() or None


def last_change(session):
    return session.changes[-1] if session.changes else Change(None, "neutral", *[None] * 8)


def expect(kafka, records, config):
    picture, plain, patterned = Picture(), Engine(config), Engine(config)
    patterned_from = float("inf")
    for entry in kafka.read(kafka.topics.patterns):
        pattern = Pattern(**json.loads(entry.value())["pattern"])
        patterned.register_extractor(PatternExtractor(pattern))
        patterned_from = min(patterned_from, entry.timestamp()[1] + PATTERN_DELAY_MS)

    ids, labels = set(), defaultdict(dict)
    for record in records:
        if record.value() in (*BAD_RECORDS, TOO_LARGE) or has_bad_header(record):
            picture.dead_letters += 1
            continue
        fields, arrival = json.loads(record.value()), record.timestamp()[1]
        if (
            fields.get("type") in ("reset", "feedback")
            and fields["session_id"] not in picture.sessions
        ):
            continue
        session = picture.sessions[fields["session_id"]]
        session.records += 1
        if fields.get("id"):
            if (fields["session_id"], fields["id"]) in ids:
                continue
            ids.add((fields["session_id"], fields["id"]))
        window = (patterned if arrival >= patterned_from else plain).window(session.window)
        session_id, before = fields["session_id"], last_change(session)
        labels[session_id] = fields.get("labels") or labels[session_id]
        time = min(fields.get("timestamp") or arrival, arrival)
        if fields.get("type") == "reset":
            window.reset()
            reading = window.read(arrival)
        elif fields.get("type") == "feedback":
            if not len(window):
                continue
            picture.verdicts += 1
            reading = window.correct(fields["actual"], arrival)
        elif fields.get("type") == "action":
            reading = window.act(fields["action"], time)
        else:
            reading = window.push(Message(fields["role"], fields["content"], time))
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
                labels=labels[session_id],
                traceparent=traceparent_of(record),
            )
            session.changes.append(change)
        session.window = json.loads(json.dumps(window.snapshot()))
    return without_scoring(picture)


def without_scoring(picture):
    """A window notes which patterns it last met, and records with no key come in any order."""
    for session in picture.sessions.values():
        (session.window or {}).pop("scoring", None)
    return picture


def observe(kafka):
    picture, topics = Picture(), kafka.topics
    partitions = len(
        kafka.admin().list_topics(topics.windows, 90).topics[topics.windows].partitions
    )
    for record in kafka.read(topics.windows):
        is_row = record.key() != HEARTBEAT_KEY and (record.value() or b"").startswith(b"{")
        if is_row and record.partition() == home_partition(record.key(), partitions):
            # The last one written counts, since that is the one that compaction keeps.
            row, session = json.loads(record.value()), picture.sessions[record.key().decode()]
            picture.outdated_rows += row["revision"] < session.records
            session.records, session.window = row["revision"], row["window"]

    first_sent = {}
    for record in sorted(kafka.read(topics.strategy), key=lambda record: record.timestamp()[1]):
        event = json.loads(record.value())
        if event["event_id"] in first_sent:
            assert event == first_sent[event["event_id"]], "one id, two different events"
            picture.repeated_events += 1
            continue
        first_sent[event["event_id"]] = event
        assert event["traceparent"] == traceparent_of(record)
        said = event | event["strategy"]
        change = Change(*(said[name] for name in Change._fields))
        picture.sessions[event["session_id"]].changes.append(change)

    picture.dead_letters = len({tuple(r.headers()) for r in kafka.read(topics.dead_letters)})
    picture.verdicts = len({record.key() for record in kafka.read(topics.feedback)})
    return without_scoring(picture)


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
            for name in ("records", "changes", "window")
            if getattr(wanted, name) != getattr(got, name)
        ][:1]
    return found

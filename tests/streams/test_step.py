"""The step function, and the table that calls it and keeps its time."""

import itertools
from dataclasses import replace
from itertools import permutations

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiment_engine import Config, Engine, Message
from sentiment_streams.errors import Refused
from sentiment_streams.limits import REMEMBERED_IDS
from sentiment_streams.records import (
    ActionRecord,
    FeedbackRecord,
    Pattern,
    ResetRecord,
    StrategyEvent,
)
from sentiment_streams.sessions.announcing import BACKLOG_GRACE_MS
from sentiment_streams.sessions.live_sessions import LiveSessions, PackedRows, Schedule
from sentiment_streams.sessions.patterns import PatternChange, Patterns
from sentiment_streams.sessions.row import NewerFormat, Origin, Row, SourcePlace
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import step

ENGINE = Engine()
MAX_AGE = ENGINE.config.max_age_ms
START = 1767225600000
MINUTE = 60_000
ANGRY = "still broken, this is the third time. wtf"
CALM = "Please add a test for the parser."
TEXTS = st.sampled_from([ANGRY, CALM, "haha nice 😂", "thanks, it works"]) | st.text(max_size=30)
GAPS = st.sampled_from([0, 1, 3000, 10 * MINUTE, 45 * MINUTE, MAX_AGE - 1, MAX_AGE, 2 * MAX_AGE])
MESSAGES = st.builds(
    Message,
    role=st.sampled_from(["user", "user", "assistant", "system"]),
    content=TEXTS,
    timestamp=st.none() | st.integers(START - MAX_AGE, START + 3 * MAX_AGE),
    id=st.none() | st.sampled_from("abc"),
    timezone=st.none(),
    session_id=st.just("main"),
    labels=st.sampled_from([{}, {"tenant": "acme"}]),
)
OTHERS = st.sampled_from(
    [
        ActionRecord("refusal"),
        ResetRecord("main"),
        FeedbackRecord("right"),
        FeedbackRecord("wrong", "tired"),
    ]
)


def timelines(records):
    def place(steps):
        arrival, placed = START, []
        for offset, (gap, record) in enumerate(steps):
            arrival += gap
            placed.append((record, Origin(0, offset, arrival)))
        return placed

    return st.lists(st.tuples(GAPS, records), max_size=12).map(place)


def say(table, text, offset, arrival, **fields):
    return table.apply(ENGINE, Message("user", text, **fields), Origin(0, offset, arrival))


def changes(events):
    return [(e.previous_style, e.strategy.style) for e in events if isinstance(e, StrategyEvent)]


@pytest.fixture
def table():
    return LiveSessions(PackedRows({}), MAX_AGE)


@given(timelines(MESSAGES | OTHERS))
def test_events_are_the_same_whether_or_not_timers_ran_and_rows_were_saved(timeline):
    live, row, heard, replayed = LiveSessions(PackedRows({}), MAX_AGE), None, [], []
    for record, origin in timeline:
        heard += live.tick(origin.arrival, ENGINE)[0]
        if row and not row.revision and not live.rows.packed:
            row = None  # A placeholder, which has done its job.
        applied = live.apply(ENGINE, record, origin)
        heard += applied.events
        saved = live.rows.packed["main"]

        restored = Session("main", ENGINE, row)
        outcome = step(restored, record, origin)
        replayed += outcome.events
        assert (restored.to_row().pack(), outcome.reading) == (saved, applied.reading)
        assert step(restored, record, origin) is None
        row = saved.unpack()
    assert heard[: len(replayed)] == replayed
    assert all(event.trigger.silence_at for event in heard[len(replayed) :])

    heard += live.tick(START + 100 * MAX_AGE, ENGINE)[0]
    styles = ["neutral", *(style for _, style in changes(heard))]
    assert [previous for previous, _ in changes(heard)] == styles[:-1]
    moods = [(e.previous_mood, e.mood) for e in heard if isinstance(e, StrategyEvent)]
    assert all(before != after for before, after in moods)
    assert [before for before, _ in moods] == [None, *(after for _, after in moods)][:-1]
    assert (styles[-1], len(live.rows.packed)) == ("neutral", 0)
    assert len({event.event_id for event in heard}) == len(heard)


@given(timelines(st.builds(Message, st.sampled_from(["user", "assistant"]), TEXTS)))
def test_readings_are_the_librarys(timeline):
    table, window = LiveSessions(PackedRows({}), MAX_AGE), ENGINE.window()
    for record, origin in timeline:
        expected = window.push(Message(record.role, record.content, origin.arrival))
        assert table.apply(ENGINE, record, origin).reading == expected


@given(timelines(MESSAGES | OTHERS), st.randoms())
def test_rows_and_events_do_not_depend_on_when_rows_are_written_or_what_stays_decoded(
    timeline, chance
):
    eager, lazy = LiveSessions(PackedRows({}), MAX_AGE), LiveSessions(PackedRows({}), MAX_AGE)
    eager.most_open, lazy.most_open = 0, 1
    engines = ENGINE, ENGINE.with_scoring(Config(thresholds={"frustration": {"enter": 0.99}}))
    for record, origin in timeline:
        record, engine = replace(record, session_id=chance.choice("ab")), chance.choice(engines)
        expected = eager.apply(engine, record, origin)
        outcome = step(session := lazy.open(record.session_id, engine), record, origin)
        lazy.put(session)
        assert outcome.to_send(turn_events=True) == expected.to_send(turn_events=True)
        if chance.random() < 0.3:
            lazy.write()
    lazy.write()
    assert lazy.rows.packed == eager.rows.packed


def test_busy_sessions_stay_decoded_and_those_past_the_limit_are_written_at_once(table):
    def put(name, offset, arrival):
        session = table.open(name, ENGINE)
        step(session, Message("user", CALM, session_id=name), Origin(0, offset, arrival))
        table.put(session)
        return {name: row.revision for name, row in table.rows.packed.items()}

    table.most_open = 2
    for offset, name in enumerate("abcabc"):
        written = put(name, offset, START)
    assert written == {"c": 2}
    # After a silence, the session that has been idle for longest makes way.
    assert put("c", 6, START + 10 * 60_000) == {"a": 2, "c": 2}
    table.write()
    assert put("c", 7, START + 10 * 60_000) == {"a": 2, "b": 2, "c": 3}


def test_a_timer_never_goes_by_a_row_that_is_older_than_its_session(table):
    say(table, ANGRY, 0, START)
    session = table.open("main", ENGINE)
    step(session, Message("user", CALM), Origin(0, 1, START + MAX_AGE - 1))
    table.put(session)
    while table.is_due(START + MAX_AGE):
        assert table.tick(START + MAX_AGE, ENGINE) == ([], [])
    assert table.rows.packed["main"].revision == 2


def test_a_copy_from_a_source_counts_once_wherever_and_whenever_it_lands(table):
    offsets = itertools.count()

    def counts(*place, home=0):
        offset = next(offsets)
        origin = Origin(home, offset, START + offset, source=SourcePlace(*place))
        return table.apply(ENGINE, Message("user", CALM), origin) is not None

    assert counts("chat", 0, 100, 7)
    assert not counts("chat", 0, 100, 7) and not counts("chat", 0, 100, 6)
    assert counts("chat", 1, 100, 7) and counts("mail", 0, 100, 7)
    assert not counts("chat", 0, 0, 7), "an operator rewound the offsets"
    assert counts("chat", 0, 200, 0), "the topic was recreated"
    assert not counts("chat", 0, 100, 8), "a frozen worker woke with the old topic's records"
    assert counts("chat", 2, 100, 9) and counts("chat", 2, 100, 3, home=1), "the changelog grew"


@pytest.mark.parametrize(
    ("place", "mood"),
    [(("chat", 0), "frustrated"), (("mail", 1), "frustrated"), (("chat", 1), None)],
    ids=["another partition", "another source", "the same partition, whose order stands"],
)
def test_an_older_message_of_a_source_that_is_copied_later_does_not_overrule(table, place, mood):
    now = START + 2 * MINUTE
    newer = Message("user", "This is useless!", START + MINUTE, labels={"release": "2"})
    table.apply(ENGINE, newer, Origin(0, 0, now, source=SourcePlace("chat", 1, 100, 0)))
    older = Message("user", "Thanks, that works.", START, labels={"release": "1"})
    last = table.apply(ENGINE, older, Origin(0, 1, now + 1, source=SourcePlace(*place, 100, 1)))
    assert (last.reading.strategy.mood, last.reading.state.window_size) == (mood, 2)
    assert last.row.labels == {"release": "2" if mood else "1"}


def test_a_reply_is_news_only_if_it_fails(table):
    def events_of(reply, offset):
        origin = Origin(0, offset, START + offset)
        return table.apply(ENGINE, Message("assistant", reply), origin).events

    say(table, CALM, 0, START)
    assert events_of("Done.", 1) == []
    [event] = events_of("Sorry, I didn't understand that.", 2)
    assert event.state.setbacks_in_a_row == 1


def test_a_row_holds_no_words(table):
    say(table, ANGRY, 0, START, id="xylophone", session_id="quokka", timezone="Europe/Lisbon")
    row = table.rows.packed["quokka"].data.decode()
    assert not any(word in row for word in ("xylophone", "quokka", "wtf", "third time", "Lisbon"))


def test_the_stated_number_of_ids_is_remembered(table):
    for number in range(REMEMBERED_IDS + 1):
        say(table, CALM, number, START, id=str(number))
    assert say(table, CALM, 1000, START, id="1").taken_as == "duplicate"
    assert say(table, CALM, 1001, START, id="0").taken_as == "read"


def test_a_state_that_barely_moves_sends_no_event(table):
    counts = [len(say(table, CALM, n, START + n * MINUTE).events) for n in range(8)]
    assert (counts[0], counts[-1]) == (1, 0)


def test_a_run_of_old_messages_does_not_flap_and_then_decays(table):
    old, events = START - 3 * 60 * MINUTE, []
    for number in range(3):
        events += table.tick(START + number, ENGINE)[0]
        events += say(table, ANGRY, number, START + number, timestamp=old + number).events
    assert changes(events) == [("neutral", "concise")]
    assert changes(table.tick(START + 2 + BACKLOG_GRACE_MS, ENGINE)[0]) == [("concise", "neutral")]


def test_a_timer_that_beats_a_record_leaves_the_chain_unbroken(table):
    events = say(table, ANGRY, 0, START).events
    events += table.tick(START + 120 * MINUTE, ENGINE)[0]
    events += say(table, ANGRY, 1, START + MINUTE).events
    up, down = ("neutral", "concise"), ("concise", "neutral")
    assert changes(events) == [up, down, up]


THANKS = Message("user", "thanks, that works", labels={"said": "thanks"})
OUTBURST = Message("user", ANGRY, labels={"said": "outburst"})
RESET = ResetRecord("main")


@pytest.mark.parametrize(
    ("records", "mood", "size"),
    [
        ([THANKS, OUTBURST], "frustrated", 2),
        ([OUTBURST, THANKS], None, 2),
        ([OUTBURST, OUTBURST, THANKS], None, 3),
        ([OUTBURST, Message("assistant", "Here it is.")], "frustrated", 1),
        ([ActionRecord("refusal"), THANKS], None, 1),
        ([OUTBURST, RESET], None, 0),
        ([THANKS, RESET, OUTBURST], "frustrated", 1),
        ([OUTBURST, RESET, THANKS], None, 1),
        ([THANKS, FeedbackRecord("wrong", "playful"), OUTBURST], "frustrated", 2),
    ],
)
def test_the_order_in_which_partitions_are_read_changes_no_mood(records, mood, size):
    placed = [(record, Origin(n, 0, START + n * 1000)) for n, record in enumerate(records)]
    for order in permutations(placed):
        table = LiveSessions(PackedRows({}), MAX_AGE)
        for record, origin in order:
            table.apply(ENGINE, record, origin)
        row = table.rows.get("main")
        reading = ENGINE.window(row.window).read()
        assert (reading.strategy.mood, row.mood, reading.state.window_size) == (mood, mood, size)
        assert row.labels == (getattr(records[-1], "labels", None) or row.labels)
        assert not any(table.apply(ENGINE, record, origin) for record, origin in order)


def test_an_older_message_does_not_undo_a_verdict(table):
    table.apply(ENGINE, OUTBURST, Origin(0, 0, START))
    judged = table.apply(ENGINE, FeedbackRecord("wrong", "tired"), Origin(0, 1, START + 2000))
    late = table.apply(ENGINE, OUTBURST, Origin(1, 0, START + 1000))
    assert late.reading.strategy == judged.reading.strategy
    assert late.reading.state.frustration == judged.reading.state.frustration


def test_a_clock_that_is_put_back_does_not_reorder_one_partition(table):
    table.apply(ENGINE, THANKS, Origin(0, 0, START))
    assert table.apply(ENGINE, OUTBURST, Origin(0, 1, START - MINUTE)).row.mood == "frustrated"


def test_a_reset_that_finds_its_session_expired_is_confirmed_and_leaves_nothing(table):
    say(table, ANGRY, 0, START)
    origin = Origin(0, 1, START + MAX_AGE)
    assert table.apply(ENGINE, RESET, origin).row.has_seen(origin)
    table.tick(origin.arrival, ENGINE)
    assert (table.rows.packed, table.placeholders) == ({}, set())


def test_a_stored_pattern_applies_though_a_built_in_extractor_has_taken_its_name():
    patterns, pattern = Patterns(ENGINE), Pattern("actions", ["sev 1"], "urgency", 1)
    with pytest.raises(Refused, match="built-in"):
        patterns.check(PatternChange("actions", pattern))

    patterns.apply(msgspec.json.encode(PatternChange("actions", pattern)))

    reading = patterns.engine_at().analyze([Message("user", "we have a sev 1 here")])
    assert reading.strategy.mood == "urgent"
    patterns.check(PatternChange("actions"))


def test_only_a_row_is_read_as_one_and_the_later_of_two_is_known(table):
    old, new = (say(table, CALM, n, START).session.to_row().pack() for n in range(2))
    assert Row.read(new.data).pack() == new
    assert (new.is_later_than(old), old.is_later_than(new), new.is_later_than(new)) == (1, 0, 0)
    for junk in (None, b"junk", b"[]", b"7", b'{"version":1}', b'{"version":"1"}'):
        assert Row.read(junk) is None
    with pytest.raises(NewerFormat):
        Row.read(b'{"version":99}')


def test_a_busy_session_adds_nothing_to_the_schedule_and_only_the_due_are_visited():
    schedule = Schedule()
    for time in range(1000):
        schedule.schedule_at("busy", 10 + time)
        schedule.schedule_at(f"idle-{time}", 5000)
    assert schedule.pop_due(2000, limit=99) == ["busy"]
    assert not schedule.is_due(4999)
    assert len(schedule.pop_due(5000, limit=99)) == 99


@pytest.mark.parametrize(
    "later",
    [
        Message("user", ANGRY, id="a"),
        FeedbackRecord("right"),
        Message("system", "tick"),
    ],
)
def test_records_that_add_no_mood_do_not_keep_an_old_one(later):
    session = Session("main", ENGINE)
    step(session, Message("user", ANGRY, id="a"), Origin(0, 0, START))
    row = session.to_row()
    first = row.window
    for hour in range(1, 6):
        outcome = step(session, later, Origin(0, hour, START + hour * 60 * MINUTE))
        if not outcome.row.revision:  # A verdict finds the row expired, as it should.
            assert (hour, row.arrival) == (4, START)
            return
        row = session.to_row()
    if row.born == START:
        assert not any(row.window["trace"])
        assert (row.window["level"], row.window["confidence"]) == (0, 0)
    assert row.window != first

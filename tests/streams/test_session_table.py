import asyncio
import random
import tracemalloc

from sentiment_engine import Engine, Message
from sentiment_engine.repeats import REMEMBERED_IDS, with_id
from sentiment_streams.clock import now_ms
from sentiment_streams.runtime.session_table import SessionTable
from sentiment_streams.sessions.row import Origin, Row
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import step

NOW = now_ms()


def row(arrival=NOW, **fields):
    return Row(**{"born": 1, "revision": 1, "arrival": arrival} | fields)


def latest(table, limit=10_000, labels=None, mood=None, min_setbacks=0):
    return table.latest(limit, labels or {}, mood, min_setbacks)


def test_a_row_comes_back_whole():
    labels = {"b": 'x"}\0', "a": "{é", "frustrated": ""}
    message = Message("user", "this is STILL broken, what the hell", id="m", labels=labels)
    outcome = step(Session("s", Engine()), message, Origin(0, 0, NOW), hint_holdout=0.5)
    stored = outcome.session.to_row().pack().unpack()
    table = SessionTable()
    table.put("s", stored)
    assert table.get("s") == stored and list(table.get("s").labels) == list(labels)
    assert table.progress("s") == (NOW, 1) and table.get("other") is None


async def test_listings_agree_with_a_plain_search_through_writes_and_evictions():
    chance, table, rows = random.Random(1), SessionTable(), {}
    for number in range(6_000):
        session_id = str(chance.randrange(3_000))
        rows.pop(session_id, None)
        rows[session_id] = row(
            NOW - chance.randrange(1_000),
            revision=chance.randrange(20),
            labels={"tenant": chance.choice("aaab"), "user": str(number % 2_000)},
            mood=chance.choice([None, "frustrated", "urgent"]),
            lapses_at=chance.choice([None, NOW - 1, NOW + 10**9]),
            setbacks=chance.randrange(4),
        )
        table.put(session_id, rows[session_id])
    assert table.evict(NOW - 700) and not table.evict(NOW - 700)
    by_arrival = sorted(rows.items(), key=lambda item: item[1].arrival)
    live = [(name, each) for name, each in reversed(by_arrival) if each.arrival > NOW - 700]
    assert len(table) == len(live)
    for labels in ({}, {"tenant": "a"}, {"user": "7"}, {"tenant": "b", "user": "9"}, {"x": "y"}):
        for mood, setbacks, limit in ((None, 0, 9_000), (None, 0, 600), ("urgent", 2, 50)):
            expected = [
                name
                for name, each in live
                if each.revision and labels.items() <= each.labels.items()
                if not mood or (each.mood == mood and each.lapses_at != NOW - 1)
                if each.setbacks >= setbacks
            ]
            assert await latest(table, limit, labels, mood, setbacks) == expected[:limit]


async def test_a_long_listing_lets_others_write_and_misses_no_session():
    table = SessionTable()
    for number in range(2_000):
        table.put(str(number), row())
    listing = asyncio.create_task(latest(table))
    await asyncio.sleep(0)
    assert not listing.done()
    for session_id in ("0", "1999"):  # One that the listing has yet to reach, and one that it has.
        table.put(session_id, row())
    assert await listing == ["1999", "0", *map(str, range(1_998, 0, -1))]


def test_shared_labels_are_held_once_and_forgotten_with_their_last_session():
    def bytes_each(labels_of):
        table = SessionTable()
        tracemalloc.start()
        try:
            for number in range(300):
                table.put(str(number), row(labels=labels_of(number)))
            held = tracemalloc.get_traced_memory()[0]
            table.evict(NOW)
            return held / 300, tracemalloc.get_traced_memory()[0] / 300
        finally:
            tracemalloc.stop()

    shared, _ = bytes_each(lambda _: {name: name * 4_000 for name in "ab"})
    unique, left = bytes_each(lambda number: {"a": f"{number:8000}"})
    assert shared < 1_000 and unique > 8_000 and left < 1_000


def test_every_remembered_id_comes_back():
    table, ids = SessionTable(), ""
    for number in range(REMEMBERED_IDS + 2):
        table.put("s", row(ids=ids))
        assert table.get("s").ids == ids
        ids = with_id(ids, str(number))

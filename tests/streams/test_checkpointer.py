"""When a worker's rows and offsets reach its writer, with no broker behind it."""

import json
from itertools import count
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from aiokafka import TopicPartition
from faust.types import TP
from prometheus_client import CollectorRegistry

from sentiment_engine import Engine
from sentiment_streams.kafka import wire
from sentiment_streams.metrics import Metrics
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.settings import Settings
from sentiment_streams.worker import checkpointer, polls
from sentiment_streams.worker.agent import WorkerApp
from sentiment_streams.worker.checkpoints import Checkpoint
from sentiment_streams.worker.writer import Output

START = 1767225600000
ANGRY = "still broken, this is the third time. wtf"
WINDOWS = "sentiment.windows"
FULL_POLL = 4


class Worker:
    """It owns the only partition."""

    def __init__(self, **overrides):
        settings = Settings(kafka="127.0.0.1:1", **overrides)
        metrics = Metrics(CollectorRegistry(), settings)
        reader = SimpleNamespace(end_of=AsyncMock(return_value=0), read=lambda *_: each_of([]))
        self.app = WorkerApp(settings, 1, Patterns(Engine()), metrics, reader, None)
        self._offsets = count()

    async def start(self):
        await self.app.windows.on_rebalance({TP(WINDOWS, 0)})
        await self.poll("")
        return self

    async def poll(self, session_ids, awaited=""):
        """Each letter is a message in the session of that name."""
        records = [self._record(name, name in awaited) for name in session_ids]
        checkpoint = Checkpoint(records[-1].offset + 1 if records else 0)
        fetch = polls.Fetch(self.app.feed.epoch, {0: records} if records else {}, {0: checkpoint})
        await self.app.read_messages(each_of([fetch]))
        return self.take()

    def take(self):
        """The rows' sessions and revisions, the offset that may follow them, and the effects."""
        output, self.app.writer.output = self.app.writer.output, Output()
        rows = [
            (row.key.decode(), json.loads(row.value)["revision"])
            for row in output.rows[TopicPartition(WINDOWS, 0)]
            if row.key != wire.HEARTBEAT_KEY
        ]
        offset = output.checkpoints[0].offset if output.checkpoints else None
        return rows, offset, {place.topic.partition(".")[2] for place in output.effects}

    def _record(self, name, is_awaited):
        return SimpleNamespace(
            topic="sentiment.messages",
            partition=0,
            offset=next(self._offsets),
            timestamp=START,
            key=name.encode(),
            value=json.dumps({"role": "user", "content": ANGRY}).encode(),
            headers=[(wire.AWAITED, b"")] if is_awaited else [],
        )


async def each_of(items):
    for item in items:
        yield item


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(checkpointer, "time", clock)
    monkeypatch.setattr(polls, "_MOST_MESSAGES", FULL_POLL)
    return clock


async def test_under_a_backlog_events_go_at_once_and_rows_when_the_worker_catches_up():
    worker = await Worker().start()
    rows, offset, effects = await worker.poll("abab")
    assert (rows, offset) == ([], None) and {"state", "strategy"} <= effects
    assert (await worker.poll("abab"))[:2] == ([], None)
    assert (await worker.poll(""))[:2] == ([("a", 4), ("b", 4)], 8)
    assert (await worker.poll("a"))[:2] == ([("a", 5)], 9)


async def test_rows_do_not_wait_long_for_a_backlog_that_goes_on(clock):
    worker = await Worker().start()
    await worker.poll("abab")
    clock.now += checkpointer.LONGEST_WAIT_SECONDS
    assert (await worker.poll("aaaa"))[:2] == ([("a", 6), ("b", 2)], 8)


async def test_each_awaited_record_has_its_own_row_at_once_and_moves_no_offset():
    worker = await Worker().start()
    assert (await worker.poll("abab", awaited="b"))[:2] == ([("b", 1), ("b", 2)], None)


async def test_a_session_with_no_place_in_the_cache_has_its_rows_at_once_and_moves_no_offset():
    worker = await Worker().start()
    worker.app.windows.owned[0].sessions.most_open = 1
    rows, offset, effects = await worker.poll("abab")
    assert (rows, offset) == ([("b", 1), ("b", 2)], None) and "state" in effects
    assert (await worker.poll(""))[:2] == ([("a", 2)], 4)


async def test_rows_are_saved_before_a_rebalance_but_not_after_a_failure():
    worker = await Worker().start()
    await worker.poll("aaaa")
    worker.app.feed.pause()
    assert worker.take()[:2] == ([("a", 4)], 4)

    await worker.poll("")
    await worker.poll("aaaa")
    worker.app.failure = ZeroDivisionError()
    worker.app.feed.pause()
    assert worker.take()[:2] == ([], None)


async def test_a_session_whose_row_is_not_written_yet_counts_towards_the_limit():
    worker = await Worker(max_sessions=2).start()
    assert any("dead" in topic for topic in (await worker.poll("abca"))[2])
    assert (await worker.poll(""))[0] == [("a", 2), ("b", 1)]

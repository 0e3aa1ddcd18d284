"""What Faust and the broker's clock get wrong, staged in a worker inside this process."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from confluent_kafka import Consumer, TopicPartition
from faust.tables.recovery import Recovery
from prometheus_client import CollectorRegistry

from sentiment_engine import Engine
from sentiment_streams.clock import now_ms
from sentiment_streams.kafka.library_logs import pass_on_library_warnings
from sentiment_streams.kafka.reader import open_reader
from sentiment_streams.kafka.sender import Sender
from sentiment_streams.metrics import Metrics
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.tasks import cancel
from sentiment_streams.worker.agent import WorkerApp
from sentiment_streams.worker.broker_clock import BrokerClock
from tests.faults.stage import HOME, PATIENCE
from tests.support.processes import eventually, wait_until

pytestmark = pytest.mark.integration


@asynccontextmanager
async def running_app(stage):
    settings = stage.kafka.settings()
    sender, metrics = Sender(settings), Metrics(CollectorRegistry(), settings)
    pass_on_library_warnings()
    async with open_reader(settings) as reader:
        app = WorkerApp(settings, 6, Patterns(Engine()), metrics, reader, sender)
        tasks = [asyncio.create_task(job) for job in (app.writer.run(), app.start())]
        try:
            await eventually(lambda: app.feed.is_ready)
            yield app
        finally:
            await app.stop()
            await cancel(*tasks)
            await sender.close()


async def revision(app, wanted):
    await eventually(lambda: "main" in app.windows and app.windows["main"].revision >= wanted, 20)
    return app.windows["main"].revision


async def test_rows_live_in_the_table_and_come_back_even_if_faust_ends_recovery_early(
    stage, monkeypatch
):
    stage.say()
    stage.say()
    async with running_app(stage) as app:
        assert await revision(app, 2) == 2
    assert stage.wait_for_revision(2)

    # Which is what comes of a timeout while it asks how long the changelog is.
    monkeypatch.setattr(Recovery, "need_recovery", lambda _: False)
    stage.say()
    async with running_app(stage) as app:
        assert await revision(app, 3) == 3


async def test_no_record_is_lost_when_faust_empties_its_queues(stage, monkeypatch):
    async with running_app(stage) as app:
        dropped, deliveries = [], app.feed.deliveries

        async def lose_the_first_record(group):
            fetched = await deliveries(group)
            if dropped or not any(getattr(each.value, "records", None) for each in fetched):
                return fetched
            dropped.extend(fetched)
            # The last steps of a recovery that ends late, with a fetch on its way.
            app.flow_control.resume()
            app.consumer.resume_flow()
            app.on_rebalance_end()
            return []

        monkeypatch.setattr(app.feed, "deliveries", lose_the_first_record)
        await asyncio.sleep(1)  # For the poll that is under way to end.
        stage.say()
        assert await revision(app, 1) == 1
        assert dropped


async def test_timers_come_right_again_after_the_brokers_own_clock_jumps(stage, monkeypatch):
    async with running_app(stage) as app:
        with monkeypatch.context() as jump:
            jump.setattr(BrokerClock, "now_ms", lambda _: now_ms() + 5 * 3_600_000)
            await eventually(lambda: app.windows.owned[HOME].clock_ms > now_ms())
        await eventually(lambda: app.windows.owned[HOME].clock_ms <= now_ms(), PATIENCE)
        for wanted in (1, 2):
            stage.say()
            assert await revision(app, wanted) == wanted
    assert stage.changes() == [("neutral", "concise")]


def test_a_worker_commits_while_it_runs(stage):
    stage.say()
    stage.worker()
    group = Consumer(stage.kafka.confluent | {"group.id": stage.topics.workers_group})
    place = TopicPartition(stage.topics.messages, HOME)
    wait_until(lambda: group.committed([place], PATIENCE)[0].offset == 1, PATIENCE)
    group.close()

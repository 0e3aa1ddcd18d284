"""What Faust and the broker's clock get wrong, staged in a worker inside this process."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from aiokafka import errors
from aiokafka.producer.message_accumulator import MessageBatch
from confluent_kafka import Consumer, TopicPartition
from faust.tables.recovery import Recovery
from prometheus_client import CollectorRegistry

from sentiment_engine import Engine, Message
from sentiment_streams.clock import now_ms
from sentiment_streams.kafka.library_logs import pass_on_library_warnings
from sentiment_streams.kafka.reader import open_reader
from sentiment_streams.kafka.sender import Sender
from sentiment_streams.metrics import Metrics
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.tasks import cancel
from sentiment_streams.worker.agent import WorkerApp
from sentiment_streams.worker.checkpoints import Checkpoint
from sentiment_streams.worker.clocks import BrokerClock
from tests.faults.stage import ANGRY, HOME, PATIENCE, bridge, expired_row
from tests.support.processes import eventually, wait_until

pytestmark = pytest.mark.integration


@asynccontextmanager
async def running_app(stage):
    settings = stage.kafka.settings()
    sender, metrics = Sender(settings), Metrics(CollectorRegistry(), settings)
    pass_on_library_warnings()
    async with open_reader(settings) as reader:
        app = WorkerApp(settings, 6, Patterns(Engine()), metrics, reader, sender)
        clocks = app.broker_clock.run(settings), app.low_watermark.run(settings, lambda: 6)
        tasks = [asyncio.create_task(job) for job in (app.writer.run(), app.start(), *clocks)]
        try:
            await eventually(lambda: app.feed.is_ready)
            yield app
        finally:
            await app.stop()
            await cancel(*tasks)
            await sender.close()


def watermark_ms(app):
    return app.writer.committable.get(HOME, Checkpoint(0)).watermark_ms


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
        polls, dropped, deliveries = [], [], app.feed.deliveries

        async def lose_the_first_record(group):
            polls.append(group)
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
        await eventually(lambda: polls)  # The poll that was under way has ended.
        stage.say()
        assert await revision(app, 1) == 1
        assert dropped


async def test_timers_come_right_again_after_the_brokers_own_clock_jumps(stage, monkeypatch):
    async with running_app(stage) as app:
        with monkeypatch.context() as jump:
            jump.setattr(BrokerClock, "now_ms", lambda _: now_ms() + 5 * 3_600_000)
            await eventually(lambda: watermark_ms(app) > now_ms())
        await eventually(lambda: 0 < watermark_ms(app) <= now_ms(), PATIENCE)
        for wanted in (1, 2):
            stage.say()
            assert await revision(app, wanted) == wanted
    assert stage.changes() == [("neutral", "concise")]


async def test_timers_run_on_a_broker_that_confirms_writes_without_their_time(stage, monkeypatch):
    done = MessageBatch.done
    monkeypatch.setattr(MessageBatch, "done", lambda batch, offset, *_: done(batch, offset, -1))
    stage.write(stage.topics.windows, expired_row())

    async with running_app(stage), bridge(stage.kafka, reply_timeout_ms=60_000) as runtime:
        await eventually(lambda: stage.rows()[-1] is None, PATIENCE, interval=0.5)
        await eventually(lambda: not runtime.health().problems)
        assert (await runtime.push(Message("user", ANGRY))).strategy.style == "concise"


async def test_a_write_that_is_never_confirmed_is_reported(stage, monkeypatch):
    monkeypatch.setattr("sentiment_streams.worker.writer.STALL_SECONDS", 0.5)
    async with running_app(stage) as app:
        with monkeypatch.context() as refusing:
            too_few = {"for_code": lambda _: errors.NotEnoughReplicasError}
            refusing.setattr(
                "aiokafka.producer.sender.Errors", SimpleNamespace(**vars(errors) | too_few)
            )
            await eventually(lambda: app.writer.is_stalled)
        await eventually(lambda: not app.writer.is_stalled)


def test_a_worker_commits_while_it_runs(stage):
    stage.say()
    stage.worker()
    group = Consumer(stage.kafka.confluent | {"group.id": stage.topics.workers_group})
    place = TopicPartition(stage.topics.messages, HOME)
    wait_until(lambda: group.committed([place], PATIENCE)[0].offset == 1, PATIENCE)
    group.close()

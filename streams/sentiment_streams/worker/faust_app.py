"""The Faust app: one agent, and one table with a changelog.

This module and `group.py` are the only ones that reach past Faust's public names. Used the usual
way, Faust costs more for each event than the engine does, and drops or repeats records around a
rebalance. So an event here is a whole fetch, and the offsets committed are those of `Writer`.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, cast

import faust
from aiokafka import ConsumerRecord
from faust.app import BootStrategy
from faust.stores.memory import Store
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from sentiment_streams.kafka.connection import faust_options
from sentiment_streams.kafka.outage import StartAfresh
from sentiment_streams.sessions.row import Row
from sentiment_streams.settings import Settings
from sentiment_streams.worker.agent import Agent, Fetch
from sentiment_streams.worker.group import FAUST_LOG, GroupThread

_DRAIN_SECONDS = 2


class _WithoutProducer(BootStrategy):
    enable_kafka_producer = False


class WorkerApp(faust.App):
    BootStrategy = _WithoutProducer
    logger = FAUST_LOG

    def __init__(self, settings: Settings, agent: Agent) -> None:
        self.settings = settings
        self.handler = agent
        self.failure: BaseException | None = None
        self.streaming: int | None = None
        """The assignment for which Faust has finished recovery and opened its queues."""
        self.sent: Counter[int] = Counter()
        self._received: Counter[int] = Counter()
        super().__init__(
            agent.topics.workers_group,
            **faust_options(settings),
            datadir=settings.data_dir,
            tabledir=settings.data_dir,
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            recovery_consistency_check=False,
            broker_commit_interval=1,
            broker_request_timeout=15,
            stream_buffer_maxsize=2,
        )
        messages = self.topic(agent.topics.messages, schema=_AsFetched(), acks=False)
        changelog = self.topic(agent.topics.windows, schema=_AsFetched(), acks=False)
        self.agent(messages, name="windows")(self._read_messages)
        self.tables.add(_WindowTable(self, name="windows", changelog_topic=changelog))

    async def _read_messages(self, fetches: faust.StreamT[Fetch]) -> None:
        async for fetch in fetches:
            if self.failure:
                continue
            try:
                self._require_next(fetch)
                await self.handler.handle(fetch)
            except Exception as error:  # Faust would start the agent again at the next event.
                self.failure = error

    def _require_next(self, fetch: Fetch) -> None:
        """Faust empties its queues whenever it resumes, and no record may be lost to that."""
        if fetch.assignment == self.handler.assignment:
            if fetch.number != self._received[fetch.assignment]:
                raise StartAfresh("Faust dropped a fetch.")
            self._received[fetch.assignment] += 1

    def lag(self) -> Mapping[int, int]:
        return cast(_Consumer, self._consumer)._thread.lag if self._consumer else {}

    def on_rebalance_end(self) -> None:
        super().on_rebalance_end()
        recovery = cast(Any, self.tables).recovery
        # A recovery can end just after the next rebalance has begun.
        if recovery._generation_id == self.consumer_generation_id:
            self.streaming = self.handler.assignment

    def _new_transport(self) -> Any:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """Nothing is kept on disk."""


class _AsFetched(faust.Schema[None, Any]):
    def loads_key(self, app: Any, message: Any, **_: Any) -> None:
        return None

    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class _WindowStore(Store[str, Row]):
    """Faust's view of the rows. It recovers them; only the agent changes them."""

    app: WorkerApp
    logger = FAUST_LOG

    async def on_rebalance(self, assigned: set[TP], *_: Any, **__: Any) -> None:
        topic = self.app.handler.topics.windows
        self.app.handler.processor.own(tp.partition for tp in assigned if tp.topic == topic)

    def persisted_offset(self, tp: TP) -> int | None:
        """Saves reading back a partition that stayed with us through a rebalance."""
        partition = self.app.handler.processor.partitions.get(tp.partition)
        return partition.known_until - 1 if partition and partition.known_until else None

    def apply_changelog_batch(
        self, batch: Iterable[Any], *_: Callable[..., Any], **__: Any
    ) -> None:
        """`_Consumer` has applied them already, where none can be dropped."""

    def __getitem__(self, session_id: str) -> Row:
        for partition in self.app.handler.processor.partitions.values():
            if row := partition.table.get(session_id):
                return row
        raise KeyError(session_id)

    def __iter__(self) -> Iterator[str]:
        for partition in self.app.handler.processor.partitions.values():
            yield from partition.table

    def __len__(self) -> int:
        return self.app.handler.processor.session_count()


class _WindowTable(faust.Table[str, Row]):
    logger = FAUST_LOG

    def _new_store(self) -> Any:
        return _WindowStore("memory://", self.app, self, table_name=self.name, loop=self.loop)


class _Consumer(driver.Consumer):
    app: WorkerApp
    logger = FAUST_LOG
    _thread: GroupThread

    def _new_consumer_thread(self) -> GroupThread:
        return GroupThread(self, self.app.settings, loop=self.loop, beacon=self.beacon)

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self.app.handler.pause()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self.app.handler.pause()
        await super().on_partitions_assigned(assigned, generation_id)

    async def _wait_next_records(self, timeout: float) -> tuple[Mapping[TP, list[Any]], None]:
        if not self.flow_active:
            await self.wait(self.can_resume_flow.wait())
        # With these, Faust would drop whatever lies before the last offset that it passed on.
        self._read_offset.clear()
        agent = self.app.handler
        if self.app.streaming == agent.assignment:
            return await self._fetch_messages(agent), None
        return await self._fetch_rows(agent), None

    async def _fetch_messages(self, agent: Agent) -> dict[TP, list[Any]]:
        numbers = list(agent.processor.partitions)
        fetch = await self._thread.fetch_messages(agent.assignment, numbers)
        if fetch.assignment != agent.assignment:
            return {}
        if not numbers:  # More workers than partitions: Faust has no stream to put this on.
            await agent.handle(fetch)
            return {}
        fetch.number = self.app.sent[fetch.assignment]
        self.app.sent[fetch.assignment] += 1
        return _one_event(TP(agent.topics.messages, numbers[0]), 0, fetch)

    async def _fetch_rows(self, agent: Agent) -> dict[TP, list[Any]]:
        recovering = [tp for tp in self._active_partitions if tp.topic == agent.topics.windows]
        events: dict[TP, list[Any]] = {}
        for number, records in (await self._thread.fetch_rows(recovering)).items():
            if partition := agent.processor.partitions.get(number):
                for record in records:
                    partition.restore(record)
                events |= _one_event(TP(agent.topics.windows, number), records[-1].offset, b"")
        return events

    def highwater(self, tp: TP) -> int:
        """Only Faust's own monitor asks, and an answer would race with the group's thread."""
        return 0

    async def perform_seek(self) -> None:
        """`GroupThread.fetch_messages` seeks, when no other fetch can be in flight."""

    def on_buffer_full(self, tp: TP) -> None:
        """A full queue holds up the next fetch, which is enough."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """It only logs, and raises during a rebalance."""

    def verify_recovery_event_path(self, now: float, tp: TP) -> None:
        """Likewise."""

    async def wait_empty(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                await self.app.handler.writer.drain()
                await self.force_commit()

    async def force_commit(self, *_: Any, **__: Any) -> bool:
        writer = self.app.handler.writer
        progress, writer.committable = writer.committable, {}
        if progress and not await self._thread.commit_progress(progress):
            writer.committable = progress | writer.committable
        return True


class _Transport(driver.Transport):
    Consumer = _Consumer


def _one_event(tp: TP, offset: int, value: object) -> dict[TP, list[Any]]:
    return {tp: [ConsumerRecord(tp.topic, tp.partition, offset, 0, 0, None, value, None, 0, 0, ())]}

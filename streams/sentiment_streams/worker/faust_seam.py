"""Our subclasses of Faust's Kafka driver. No other module uses a private name of Faust's.

The two here are `_new_consumer_thread` and `_create_worker_consumer`. The driver's own consumer
reads aborted records, unless Faust's transactions are on, and waits 1.5 s in an idle fetch.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Coroutine
from typing import Any, TypeVar

from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage, Message

from sentiment_streams.kafka.consumer import GROUP_OPTIONS, GuardedConsumer
from sentiment_streams.kafka.library_logs import FAUST_LOG
from sentiment_streams.settings import Settings
from sentiment_streams.worker.clocks import BrokerClock
from sentiment_streams.worker.feed import Feed
from sentiment_streams.worker.polls import Polls

T = TypeVar("T")


class GroupThread(driver.AIOKafkaConsumerThread):
    transport: "FeedTransport"
    logger = FAUST_LOG

    def run(self, call: Coroutine[Any, Any, T]) -> Awaitable[T]:
        """Unlike Faust's `call_thread`, this can be cancelled while the broker is away."""
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, self.thread_loop))

    def _create_worker_consumer(self, transport: Any) -> GuardedConsumer:
        consumer = GuardedConsumer(
            self.transport.settings,
            group_id=self.app.conf.id,
            partition_assignment_strategy=[self.app.assignor],
            **GROUP_OPTIONS,
        )
        self.polls = Polls(consumer, self.transport.settings, self.transport.clock)
        return consumer


class FeedConsumer(driver.Consumer):
    """Faust spends more on an event than the engine does on a message, so an event is a poll."""

    transport: "FeedTransport"
    logger = FAUST_LOG

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Message]]:
        for topic, partition, offset, value in await self.transport.feed.deliveries(self.group):
            tp = TP(topic, partition)
            message = ConsumerMessage(topic, partition, offset, 0, 0, None, None, None, None, tp=tp)
            message.value = value  # type: ignore[assignment]
            message.generation_id = self.app.consumer_generation_id
            yield tp, message

    def stop_flow(self) -> None:
        super().stop_flow()
        self.transport.feed.pause()

    def resume_flow(self) -> None:
        super().resume_flow()
        self.transport.feed.resume()

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self.transport.feed.pause()  # Faust does not stop the flow of a worker that had nothing.
        await super().on_partitions_assigned(assigned, generation_id)

    async def perform_seek(self) -> None:
        """The feed seeks as each epoch begins. Faust would trust a recreated topic's offsets."""

    async def force_commit(self, *_: Any, **__: Any) -> bool:
        """Faust would commit what the agent has seen, whether or not its rows were written."""
        await self.transport.feed.commit(self.group)
        return True

    async def wait_empty(self) -> None:
        await self.transport.feed.finish(self.group)

    def verify_event_path(self, now: float, tp: TP) -> None:
        # A changelog rests once it has been read, which Faust would report as a stall.
        if self.transport.feed.is_ready and tp.topic not in self.app.tables.changelog_topics:
            super().verify_event_path(now, tp)

    def _new_consumer_thread(self) -> GroupThread:
        self.group = GroupThread(self, loop=self.loop, beacon=self.beacon)
        return self.group


class FeedTransport(driver.Transport):
    Consumer = FeedConsumer

    def __init__(self, app: Any, settings: Settings, feed: Feed, clock: BrokerClock) -> None:
        super().__init__(app.conf.broker_consumer, app)
        self.settings = settings
        self.feed = feed
        self.clock = clock

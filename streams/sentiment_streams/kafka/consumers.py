"""Our consumers, and reading a stretch of one partition."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition

from sentiment_streams.kafka.connection import client_options
from sentiment_streams.kafka.wire import Fetched
from sentiment_streams.settings import Settings
from sentiment_streams.tasks import best_effort

_STOP_SECONDS = 2


class _PromptConsumer(AIOKafkaConsumer):  # type: ignore[misc]
    async def stop(self) -> None:
        """With the broker away, leaving a group would never end."""
        await best_effort(super().stop(), _STOP_SECONDS)


def new_consumer(settings: Settings, **options: Any) -> AIOKafkaConsumer:
    defaults = {
        "auto_offset_reset": "earliest",
        "enable_auto_commit": False,
        "request_timeout_ms": 15_000,
        # A seek, or a new assignment, has to wait for the fetch that is in flight.
        "fetch_max_wait_ms": 200,
    }
    return _PromptConsumer(**client_options(settings), **defaults | options)


@asynccontextmanager
async def open_consumer(settings: Settings, **options: Any) -> AsyncIterator[AIOKafkaConsumer]:
    consumer = new_consumer(settings, **options)
    try:
        await consumer.start()
        await asyncio.sleep(0)  # Its tasks cannot be stopped before they have begun.
        yield consumer
    finally:
        await consumer.stop()


@asynccontextmanager
async def open_reader(settings: Settings) -> AsyncIterator["Reader"]:
    async with open_consumer(settings, fetch_max_wait_ms=10) as consumer:
        yield Reader(consumer)


class Reader:
    """For one caller at a time. Raises aiokafka's errors."""

    def __init__(self, consumer: AIOKafkaConsumer) -> None:
        self._consumer = consumer

    async def end_of(self, place: TopicPartition) -> int:
        return int((await self._consumer.end_offsets([place]))[place])

    async def read(self, place: TopicPartition, start: int, end: int) -> AsyncIterator[Fetched]:
        """Whatever is left between two offsets. If the partition has got shorter, up to its end."""
        if start >= end or start >= (end := min(end, await self.end_of(place))):
            return
        consumer = self._consumer
        consumer.assign([place])
        consumer.seek(place, start)
        try:
            while await consumer.position(place) < end:
                for record in (await consumer.getmany(timeout_ms=100)).get(place, ()):
                    if record.offset < end:
                        yield record
        finally:
            consumer.unsubscribe()

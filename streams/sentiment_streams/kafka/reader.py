"""Reads a range of offsets from one partition."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka import TopicPartition

from sentiment_streams.kafka.consumer import GuardedConsumer, open_consumer
from sentiment_streams.kafka.wire import Fetched
from sentiment_streams.settings import Settings


@asynccontextmanager
async def open_reader(settings: Settings) -> AsyncIterator["Reader"]:
    async with open_consumer(settings, fetch_max_wait_ms=10) as consumer:
        yield Reader(consumer)


class Reader:
    """For one caller at a time. Raises aiokafka's errors."""

    def __init__(self, consumer: GuardedConsumer) -> None:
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
                for record in (await consumer.poll([place], timeout_ms=100, most=1000)).get(
                    place, ()
                ):
                    if record.offset < end:
                        yield record
        finally:
            consumer.unsubscribe()

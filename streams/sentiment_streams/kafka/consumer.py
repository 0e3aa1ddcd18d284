"""aiokafka's consumer, made safe against whatever a producer writes and a broker that is away."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaClient, AIOKafkaConsumer, TopicPartition
from aiokafka.errors import CorruptRecordException, KafkaError

from sentiment_streams.kafka.bad_headers import read_leniently
from sentiment_streams.kafka.connection import RETRY_BACKOFF_MS, client_options
from sentiment_streams.kafka.wire import Fetched
from sentiment_streams.settings import Settings
from sentiment_streams.tasks import best_effort

Polled = dict[TopicPartition, list[Fetched]]

GROUP_OPTIONS = {
    "isolation_level": "read_committed",
    "session_timeout_ms": 6_000,  # The least that brokers allow by default.
    "heartbeat_interval_ms": 500,
    "rebalance_timeout_ms": 10_000,
    "metadata_max_age_ms": 5_000,
}
"""For a worker's consumers, which must take over quickly from a worker that has died."""
_DEFAULTS = {
    "auto_offset_reset": "earliest",
    "enable_auto_commit": False,
    "request_timeout_ms": 15_000,
    "retry_backoff_ms": RETRY_BACKOFF_MS,
    # A seek, or a new assignment, has to wait for the fetch that is in flight.
    "fetch_max_wait_ms": 200,
}
_MOST_UNPACKED_BYTES = 8 * 2**20
"""Kafka limits a fetch by its compressed size, which can be a thousandth of what it holds."""
_RECORDS_AT_ONCE = 32
_STOP_SECONDS = 2


class GuardedConsumer(AIOKafkaConsumer):  # type: ignore[misc]
    def __init__(self, settings: Settings, **options: Any) -> None:
        self._connection_options = client_options(settings)
        self._next_offsets = defaultdict[TopicPartition, int](int)
        super().__init__(**self._connection_options, **_DEFAULTS | options)

    def seek(self, partition: TopicPartition, offset: int) -> None:
        super().seek(partition, offset)
        self._next_offsets[partition] = offset

    async def poll(self, places: Collection[TopicPartition], timeout_ms: int, most: int) -> Polled:
        """Up to about `most` records, and fewer if they are large."""
        polled: Polled = {}
        try:
            await self._poll_into(polled, places, timeout_ms, most)
        except (UnicodeDecodeError, CorruptRecordException):
            self._rewind(places)
            return await self._poll_leniently(places)
        except KafkaError:
            self._rewind(polled)
            raise
        self._next_offsets.update({place: each[-1].offset + 1 for place, each in polled.items()})
        return polled

    async def stop(self) -> None:
        """With the broker away, leaving a group would never end."""
        await best_effort(super().stop(), _STOP_SECONDS)

    async def _poll_into(
        self, polled: Polled, places: Collection[TopicPartition], timeout_ms: int, most: int
    ) -> None:
        count = size = 0
        while count < most and size < _MOST_UNPACKED_BYTES:
            wait_ms = 0 if polled else timeout_ms
            some = await self.getmany(*places, timeout_ms=wait_ms, max_records=_RECORDS_AT_ONCE)
            if not some:
                return
            for place, records in some.items():
                polled.setdefault(place, []).extend(records)
                count += len(records)
                size += _unpacked_bytes(records)

    def _rewind(self, places: Collection[TopicPartition]) -> None:
        """Read again what a poll that failed half-way had taken."""
        for place in places:
            self.seek(place, self._next_offsets[place])

    async def _poll_leniently(self, places: Collection[TopicPartition]) -> Polled:
        starts = await self.beginning_offsets(list(places))
        client = AIOKafkaClient(**self._connection_options)
        try:
            await client.bootstrap()
            await client.set_topics({place.topic for place in places})
            read = {
                place: await read_leniently(client, place, max(start, self._next_offsets[place]))
                for place, start in starts.items()
            }
        finally:
            await client.close()
        for place, (_, next_offset) in read.items():
            self.seek(place, next_offset)
        return {place: records for place, (records, _) in read.items() if records}


@asynccontextmanager
async def open_consumer(settings: Settings, **options: Any) -> AsyncIterator[GuardedConsumer]:
    consumer = GuardedConsumer(settings, **options)
    try:
        await consumer.start()
        await asyncio.sleep(0)  # Its tasks cannot be stopped before they have begun.
        yield consumer
    finally:
        await consumer.stop()


def _unpacked_bytes(records: list[Fetched]) -> int:
    size = 0
    for record in records:
        size += record.serialized_key_size + record.serialized_value_size
        for name, value in record.headers:
            size += len(name) + len(value or b"")
    return size

"""The times that a worker's timers go by. Its own clock may be wrong, so they never use that."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from sentiment_streams.kafka.admin import open_admin_client
from sentiment_streams.kafka.reader import open_reader
from sentiment_streams.kafka.sender import Written
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.settings import Settings
from sentiment_streams.worker.checkpoints import read_checkpoints

_REFRESH_SECONDS = 1
_MOST_SAMPLES = 3600
"""A partition that lags by more than this many refreshes runs no timers until it catches up."""


class BrokerClock:
    """The time by which the broker stamps arrivals, as learnt from our writes to the changelog."""

    def __init__(self) -> None:
        self._stamp: tuple[int, float] | None = None
        self._unstamped: Written | None = None
        self._has_unstamped = asyncio.Event()

    def now_ms(self) -> int:
        """Never ahead of the broker, and 0 until the first write."""
        if self._stamp is None:
            return 0
        stamped_ms, learnt_at = self._stamp
        return stamped_ms + int((time.monotonic() - learnt_at) * 1000)

    def note_write(self, written: Written) -> None:
        if written.stamped_ms > 0:
            self._stamp = written.stamped_ms, time.monotonic()
        else:
            self._unstamped = written
            self._has_unstamped.set()

    async def run(self, settings: Settings) -> None:
        """Some versions of Redpanda confirm a write without its time, so read the record back."""
        while await self._has_unstamped.wait():
            with suppress(KafkaError, TimeoutError):
                async with open_reader(settings) as reader:
                    while written := self._unstamped:
                        async for last in reader.read(written.place, written.end - 1, written.end):
                            self._stamp = last.timestamp, time.monotonic()
                        await asyncio.sleep(_REFRESH_SECONDS)
            await asyncio.sleep(_REFRESH_SECONDS)


class LowWatermark:
    """Keeps timers from passing a record that another partition's owner has yet to forward.

    Each commit carries its partition's watermark. Every record older than the lowest of those
    watermarks is already in its home partition.
    """

    def __init__(self, clock: BrokerClock) -> None:
        self._clock = clock
        self._samples = deque[tuple[int, int]](maxlen=_MOST_SAMPLES)
        """When the commits were read, and the lowest watermark in them."""

    def clear(self) -> None:
        """After a rebalance, partitions may be read and forwarded again from further back."""
        self._samples.clear()

    def timer_limit_ms(self, watermark_ms: int) -> int:
        """How far the timers may run in a home partition that has been read up to this time."""
        for read_at_ms, lowest_ms in reversed(self._samples):
            if read_at_ms <= watermark_ms:
                return min(lowest_ms, watermark_ms)
        return 0

    async def run(self, settings: Settings, partition_count: Callable[[], int]) -> None:
        topics = Topics(settings)
        while True:
            with suppress(KafkaError, TimeoutError):
                async with open_admin_client(settings) as admin:
                    while True:
                        await asyncio.sleep(_REFRESH_SECONDS)
                        places = [
                            TopicPartition(topics.messages, n) for n in range(partition_count())
                        ]
                        done = await read_checkpoints(admin, topics.workers_group, places)
                        if done and (now_ms := self._clock.now_ms()):
                            lowest_ms = min(each.watermark_ms for each in done.values())
                            self._samples.append((now_ms, lowest_ms))
            await asyncio.sleep(_REFRESH_SECONDS)

"""The worker's agent: for each fetch, what must be read first, and then the work itself."""

import asyncio
import logging
import time
from dataclasses import dataclass, field

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from sentiment_streams.kafka import wire
from sentiment_streams.kafka.outage import StartAfresh
from sentiment_streams.kafka.reader import Reader
from sentiment_streams.kafka.sender import Sender, Written
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.metrics import Metrics
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.settings import Settings
from sentiment_streams.worker.processor import Processor
from sentiment_streams.worker.writer import Writer

_log = logging.getLogger(__name__)

_READ_SECONDS = 15
_RETRY_SECONDS = 0.5


@dataclass
class Fetch:
    """Everything that one poll of the messages topic brought."""

    assignment: int
    """Which assignment of partitions it belongs to."""
    records: dict[int, list[wire.Fetched]] = field(default_factory=dict)
    watermarks: dict[int, int] = field(default_factory=dict)
    """For a partition, a time by which no record is left unread."""
    number: int = 0
    """Its place among the fetches of its assignment."""


class Agent:
    def __init__(
        self,
        settings: Settings,
        partition_count: int,
        patterns: Patterns,
        metrics: Metrics,
        reader: Reader,
        sender: Sender,
    ) -> None:
        self.topics = Topics(settings)
        self.processor = Processor(settings, partition_count, patterns, metrics)
        self.writer = Writer(sender, metrics, self._on_written)
        self.assignment = 0
        """Goes up as each rebalance begins."""
        self._patterns = patterns
        self._metrics = metrics
        self._reader = reader
        self._recovered_assignment: int | None = None
        self._paused_at = time.monotonic()
        self._next_heartbeat = 0.0
        self._patterns_offset = 0
        self._patterns_known_until = 0

    @property
    def is_ready(self) -> bool:
        return self._recovered_assignment == self.assignment

    def pause(self) -> None:
        """Take nothing more that was fetched so far. The next owner will fetch it again."""
        if self.is_ready:
            self._paused_at = time.monotonic()
        self.assignment += 1

    async def handle(self, fetch: Fetch) -> None:
        while fetch.assignment == self.assignment:
            try:
                async with asyncio.timeout(_READ_SECONDS):
                    await self._read_changelogs()
                    await self._read_patterns(fetch)
                break
            except (KafkaError, TimeoutError):
                await asyncio.sleep(_RETRY_SECONDS)
        if fetch.assignment != self.assignment:
            return
        if not self.is_ready:
            self._report_ready()

        processor, output = self.processor, self.writer.output
        for number, records in fetch.records.items():
            processor.handle(number, records, output)
        processor.tick(fetch.watermarks, output)
        if time.monotonic() >= self._next_heartbeat:
            self._next_heartbeat = time.monotonic() + wire.HEARTBEAT_SECONDS
            processor.beat(output)
        await self.writer.submit()

    async def _read_changelogs(self) -> None:
        for number, partition in list(self.processor.partitions.items()):
            place = TopicPartition(self.topics.windows, number)
            if not self.is_ready:
                # Faust takes a timeout during recovery for its end, so see for ourselves.
                await self.writer.drain()
                partition.note_end(await self._reader.end_of(place))
            while partition.unread:
                start, end = partition.unread.popleft()
                try:
                    async for record in self._reader.read(place, start, end):
                        partition.restore(record)
                        start = record.offset + 1
                except BaseException:
                    partition.unread.appendleft((start, end))
                    raise

    async def _read_patterns(self, fetch: Fetch) -> None:
        """Learn of every change that applies to these records.

        One that is written from now on takes effect after the delay, so a look serves a while.
        """
        arrival = max((records[-1].timestamp for records in fetch.records.values()), default=0)
        if arrival < self._patterns_known_until:
            return
        place = TopicPartition(self.topics.patterns, 0)
        end = await self._reader.end_of(place)
        if end < self._patterns_offset:
            raise StartAfresh(f"The topic {place.topic} was recreated.")
        async for record in self._reader.read(place, self._patterns_offset, end):
            self._patterns.apply(record.value or b"", record.timestamp + wire.PATTERN_DELAY_MS)
            self._patterns_offset = record.offset + 1
        self._patterns_offset = end
        self._patterns_known_until = arrival + wire.PATTERN_DELAY_MS // 2

    def _on_written(self, written: Written) -> None:
        partition = self.processor.partitions.get(written.place.partition)
        if partition and written.place.topic == self.topics.windows:
            partition.note_write(written.start, written.end)

    def _report_ready(self) -> None:
        self._recovered_assignment, self._next_heartbeat = self.assignment, 0.0
        seconds, sessions = time.monotonic() - self._paused_at, self.processor.session_count()
        self._metrics.recovered(seconds, sessions)
        owned = ", ".join(map(str, sorted(self.processor.partitions))) or "none"
        _log.info("Worker ready in %.1f s: partitions %s; %d sessions.", seconds, owned, sessions)

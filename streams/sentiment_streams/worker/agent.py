"""The Faust app: one agent, which reads the messages into one table."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

import faust
from faust.app import BootStrategy

from sentiment_streams.kafka.library_logs import FAUST_LOG
from sentiment_streams.kafka.reader import Reader
from sentiment_streams.kafka.sender import Sender, Written
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import HEARTBEAT_SECONDS
from sentiment_streams.metrics import Metrics
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.settings import Settings
from sentiment_streams.worker.assignor import ChangelogAssignor
from sentiment_streams.worker.clocks import BrokerClock, LowWatermark
from sentiment_streams.worker.faust_seam import FeedConsumer, FeedTransport
from sentiment_streams.worker.feed import Feed
from sentiment_streams.worker.pattern_log import PatternLog
from sentiment_streams.worker.polls import Fetch
from sentiment_streams.worker.processor import Processor
from sentiment_streams.worker.table import WindowTable
from sentiment_streams.worker.writer import Writer


class _WithoutProducer(BootStrategy):
    """`Writer` sends everything, in the order on which exactness rests."""

    enable_kafka_producer = False


class _AsFetched(faust.Schema[None, Any]):
    def loads_key(self, app: Any, message: Any, **_: Any) -> None:
        return None

    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class WorkerApp(faust.App):
    BootStrategy = _WithoutProducer
    logger = FAUST_LOG

    def __init__(
        self,
        settings: Settings,
        partition_count: int,
        patterns: Patterns,
        metrics: Metrics,
        reader: Reader,
        sender: Sender,
    ) -> None:
        self._topic_names = topics = Topics(settings)
        super().__init__(
            topics.workers_group,
            PartitionAssignor=ChangelogAssignor,
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            recovery_consistency_check=False,
            broker_commit_interval=1,
            broker_request_timeout=15,
            stream_buffer_maxsize=2,
        )
        self.failure: Exception | None = None
        self.windows = WindowTable(
            self,
            self.topic(topics.windows, schema=_AsFetched(), acks=False),
            partition_count=partition_count,
            max_age_ms=settings.engine.max_age_ms,
            on_forgotten=lambda session_ids: metrics.timer((), session_ids),
            on_failure=self._fail,
        )
        self.tables.add(self.windows)
        self.agent(self.topic(topics.messages, schema=_AsFetched(), acks=False))(self.read_messages)

        self.broker_clock = BrokerClock()
        self.low_watermark = LowWatermark(self.broker_clock)
        self._pattern_log = PatternLog(topics.patterns, reader, patterns)
        self._processor = Processor(
            settings, self.windows, self._pattern_log, self.low_watermark, metrics
        )
        self.writer = Writer(sender, metrics, self._on_written)
        self.feed = Feed(topics, self.windows, self.writer, metrics)
        self.transport = FeedTransport(self, settings, self.feed, self.broker_clock)
        self._last_beat: tuple[int, float] | None = None

    async def read_messages(self, fetches: faust.StreamT[Fetch]) -> None:
        """The agent. A fetch from an earlier epoch will be fetched again, here or elsewhere."""
        async for fetch in fetches:
            try:
                await self._pattern_log.read_until(self._latest_time_in(fetch))
                if fetch.epoch == self.feed.epoch and not self.failure:
                    await self._handle(fetch)
            except Exception as error:  # Faust would start the agent again, at the next fetch.
                self._fail(error)

    def lag(self) -> Mapping[int, int]:
        consumer = self.consumer if self.feed.is_ready else None
        return consumer.group.polls.lag if isinstance(consumer, FeedConsumer) else {}

    async def on_first_start(self) -> None:
        """Faust would make folders here, but nothing is kept on disk."""

    def on_rebalance_end(self) -> None:
        super().on_rebalance_end()
        self.low_watermark.clear()
        self.feed.end_recovery()

    async def _handle(self, fetch: Fetch) -> None:
        output = self.writer.output
        for number, records in fetch.records.items():
            self._processor.handle(number, records, output)
        self._processor.tick(fetch.checkpoints, output)
        advanced: Iterable[int] = fetch.records
        if (beat := (fetch.epoch, time.monotonic() // HEARTBEAT_SECONDS)) != self._last_beat:
            self._last_beat = beat
            self._processor.heartbeat(output)
            advanced = fetch.checkpoints  # Other workers' timers wait for idle partitions too.
        for number in advanced:
            self._processor.checkpoint(number, fetch.checkpoints[number], output)
        await self.writer.submit()

    def _latest_time_in(self, fetch: Fetch) -> int:
        """Of its records or, if it has none, of the timers that it lets run."""
        if fetch.records:
            return max(records[-1].timestamp for records in fetch.records.values())
        watermark_ms = max((each.watermark_ms for each in fetch.checkpoints.values()), default=0)
        is_due = any(each.sessions.is_due(watermark_ms) for each in self.windows.owned.values())
        return watermark_ms if is_due else 0

    def _on_written(self, written: Written) -> None:
        if written.place.topic == self._topic_names.windows:
            self.broker_clock.note_write(written)
            if partition := self.windows.owned.get(written.place.partition):
                partition.note_write(written.start, written.end)

    def _fail(self, error: Exception) -> None:
        self.failure = self.failure or error

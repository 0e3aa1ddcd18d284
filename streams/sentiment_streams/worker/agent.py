"""The Faust app: one agent, which reads the messages into one table."""

from collections.abc import Mapping, Sequence
from typing import Any

import faust
from faust.app import BootStrategy

from sentiment_streams.kafka import wire
from sentiment_streams.kafka.library_logs import FAUST_LOG
from sentiment_streams.kafka.reader import Reader
from sentiment_streams.kafka.sender import Sender, Written
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import Fetched
from sentiment_streams.metrics import Metrics
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.sessions.step import scan_ahead, step
from sentiment_streams.settings import Settings
from sentiment_streams.worker.assignor import ChangelogAssignor
from sentiment_streams.worker.checkpointer import Checkpointer
from sentiment_streams.worker.checkpoints import Checkpoint
from sentiment_streams.worker.clocks import BrokerClock, LowWatermark
from sentiment_streams.worker.faust_seam import FeedConsumer, FeedTransport
from sentiment_streams.worker.feed import Feed
from sentiment_streams.worker.outbox import Outbox
from sentiment_streams.worker.pattern_log import PatternLog
from sentiment_streams.worker.polls import Fetch
from sentiment_streams.worker.routing import Router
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
        self._settings, self._patterns, self._metrics = settings, patterns, metrics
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
            before_restoring=self._save,
        )
        self.tables.add(self.windows)
        self.agent(self.topic(topics.messages, schema=_AsFetched(), acks=False))(self.read_messages)

        self.broker_clock = BrokerClock()
        self.low_watermark = LowWatermark(self.broker_clock)
        self.pattern_log = PatternLog(topics.patterns, reader, patterns)
        self.writer = Writer(sender, metrics, self._on_written)
        self._scanner = patterns.engine_at()
        """Patterns and calibrations do not change how a text is scanned."""
        heartbeat = wire.own_heartbeat(settings, patterns.engine_at())
        self._outbox = Outbox(settings, self.writer, metrics, heartbeat)
        self._router = Router(self.windows, self._outbox, settings.max_sessions)
        self._checkpointer = Checkpointer(self.windows, self._outbox, self.writer)
        self.feed = Feed(topics, self.windows, self.writer, metrics, before_each_epoch=self._save)
        self.transport = FeedTransport(self, settings, self.feed, self.broker_clock)

    async def read_messages(self, fetches: faust.StreamT[Fetch]) -> None:
        """The agent. A fetch from an earlier epoch will be fetched again, here or elsewhere."""
        async for fetch in fetches:
            try:
                await self.pattern_log.read_until(self._latest_time_in(fetch))
                if fetch.epoch == self.feed.epoch and not self.failure:
                    for number, records in fetch.records.items():
                        self._apply(number, records)
                    self._run_timers(fetch.checkpoints)
                    self._checkpointer.note(fetch)
                    await self.writer.submit(fetch.arrivals_ms)
            except Exception as error:  # Faust would start the agent again, at the next fetch.
                self._fail(error)

    def _apply(self, number: int, records: Sequence[Fetched]) -> None:
        """Apply the records of one partition to their sessions, and send the events."""
        settings, router, outbox = self._settings, self._router, self._outbox
        routed, has_room = router.at_home(records), router.has_room_for(len(records))
        scans = scan_ahead(self._scanner, [record for _, record, _ in routed])
        for (fetched, record, origin), scan in zip(routed, scans, strict=True):
            if not (has_room or router.admits(fetched, record)):
                continue
            sessions = self.windows.owned[number].sessions
            session = sessions.open(record.session_id, self._patterns.engine_at(origin.arrival))
            if outcome := step(session, record, origin, settings.hint_holdout, scan):
                sessions.put(session)
                outbox.events(number, outcome.to_send(settings.turn_events))
                self._metrics.count(outcome)
                if outcome.feedback and origin.arrival > self.pattern_log.verdicts_erased_ms:
                    outbox.verdict(session.id, origin, outcome.feedback)
            if fetched.headers and wire.is_awaited(fetched):
                sessions.write_one(session.id)  # Other rows may wait for the checkpoint.
        self._send_rows(number)
        self._metrics.flush()

    def _send_rows(self, number: int) -> None:
        self._outbox.rows(number, self.windows.take_changes())

    def _run_timers(self, checkpoints: Mapping[int, Checkpoint]) -> None:
        """Each partition's timers run up to its watermark, so never past an unread record."""
        for number, partition in self.windows.owned.items():
            watermark_ms = checkpoints[number].watermark_ms if number in checkpoints else 0
            if partition.sessions.is_due(watermark_ms):
                now_ms = self.low_watermark.timer_limit_ms(watermark_ms)
                events, evicted = partition.sessions.tick(now_ms, self._patterns.engine_at(now_ms))
                self._metrics.timer(events, evicted)
                self._outbox.events(number, events)
                self._send_rows(number)
            if partition.stale_rows and watermark_ms:
                self.windows.rewrite_stale_rows(partition, watermark_ms)
                self._send_rows(number)

    def _save(self) -> None:
        if not self.failure:  # That may have left a session half changed.
            self._checkpointer.save()

    def lag(self) -> Mapping[int, int]:
        consumer = self.consumer if self.feed.is_ready else None
        return consumer.group.polls.lag if isinstance(consumer, FeedConsumer) else {}

    async def on_first_start(self) -> None:
        """Faust would make folders here, but nothing is kept on disk."""

    def on_rebalance_end(self) -> None:
        super().on_rebalance_end()
        self.low_watermark.clear()
        self.feed.end_recovery()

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

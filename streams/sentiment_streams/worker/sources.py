"""Reads another system's topic, and copies each message in it to its session's home partition.

Offsets are committed only after the copies are written, so a crash repeats some copies. Each copy
names its place in the source, by which the session's row knows a repeat. From there on a copy is
like any other record, and so timers, replays and rebuilds never depend on a source.
"""

import asyncio
import heapq
import json
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Any

from aiokafka import ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError
from prometheus_client import CollectorRegistry, Gauge

from sentiment_engine import Message
from sentiment_engine.message import FIRST_MILLISECOND
from sentiment_streams.errors import Refused
from sentiment_streams.kafka import wire
from sentiment_streams.kafka.consumer import GROUP_OPTIONS, GuardedConsumer, Polled, open_consumer
from sentiment_streams.kafka.sender import NOT_ALLOWED, Sender
from sentiment_streams.kafka.source_topics import missing_rights, source_problem
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import Fetched, Outgoing
from sentiment_streams.mapping import Source
from sentiment_streams.metrics import Metrics
from sentiment_streams.records import decode_json, encode_record
from sentiment_streams.sessions.row import SourcePlace
from sentiment_streams.settings import Settings
from sentiment_streams.tasks import wait_while
from sentiment_streams.worker.clocks import BrokerClock
from sentiment_streams.worker.source_offsets import Cursor, committed_cursors, first_cursors
from sentiment_streams.worker.writer import Records

_log = logging.getLogger(__name__)

_POLL_MS = 200
_MOST_RECORDS = 1_000
_MOST_LAG = 2_000
"""A source's backlog waits in the source. In our topic it would hold up a bridge's callers."""
_COMMIT_INTERVAL_SECONDS = 1
_RETRY_SECONDS = 2
_UNREFUSED_SECONDS = 20
_WAIT_SECONDS = 0.05
_YEAR_9999_MS = 253_370_764_800_000


class SourceGauges:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.readable = Gauge(
            "sentiment_source_readable",
            "0 while a source topic is missing or may not be read.",
            ["topic"],
            registry=registry,
        )
        self.lag = Gauge(
            "sentiment_source_lag",
            "Records waiting in this worker's partitions of a source topic.",
            ["topic"],
            registry=registry,
        )


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    count = 0

    def on_partitions_revoked(self, _partitions: Any) -> None:
        self.count += 1

    on_partitions_assigned = on_partitions_revoked


class SourceReader:
    """Each source has its own consumer group, so that trouble with one holds up nothing else."""

    def __init__(
        self,
        settings: Settings,
        source: Source,
        home_count: int,
        clock: BrokerClock,
        worker_lag: Callable[[], Mapping[int, int]],
        metrics: Metrics,
        gauges: SourceGauges,
    ) -> None:
        self._settings = settings
        self._topics = Topics(settings)
        self._source = source
        self._home_count = home_count
        self._clock = clock
        self._worker_lag = worker_lag
        self._metrics = metrics
        self._readable = gauges.readable.labels(source.topic)
        self._lag = gauges.lag.labels(source.topic)
        self._sender = Sender(settings)
        self._is_reading = self._is_finishing = False
        self._problem: str | None = None
        self._tried_at = 0.0

    async def run(self) -> None:
        topic = self._source.topic
        self._report(None)
        await wait_while(lambda: not self._clock.now_ms())
        while True:
            self._tried_at = time.monotonic()
            try:
                if problem := await source_problem(self._settings, topic):
                    self._report(problem)
                else:
                    self._is_reading = True
                    await self._read()
            except NOT_ALLOWED:
                self._report(missing_rights(self._settings, topic))
            except (KafkaError, TimeoutError) as error:
                _log.debug("Reading %s again after %r", topic, error)
            finally:
                self._is_reading = False
                self._lag.set(0)
                await self._sender.close()
            await asyncio.sleep(_RETRY_SECONDS)

    async def finish(self) -> None:
        """Wait until what has been copied is committed, and copy no more."""
        self._is_finishing = True
        await wait_while(lambda: self._is_reading)

    async def _read(self) -> None:
        """Read for as long as the topic exists."""
        topic, rebalances = self._source.topic, _Rebalances()
        group = self._topics.source_group(topic)
        async with open_consumer(self._settings, group_id=group, **GROUP_OPTIONS) as consumer:
            consumer.subscribe([topic], listener=rebalances)
            while not self._is_finishing and (
                not rebalances.count or consumer.partitions_for_topic(topic)
            ):
                # Both of these errors mean that a rebalance has taken the partitions.
                with suppress(CommitFailedError, IllegalStateError):
                    await self._read_until_rebalance(consumer, rebalances)
                await asyncio.sleep(_WAIT_SECONDS)

    async def _read_until_rebalance(
        self, consumer: GuardedConsumer, rebalances: _Rebalances
    ) -> None:
        count = rebalances.count
        cursors = await self._resume(consumer, lambda: rebalances.count == count)
        committed, committed_at = dict(cursors), 0.0
        while rebalances.count == count:
            polled = await consumer.poll(cursors, _POLL_MS, _MOST_RECORDS)
            is_last = self._is_finishing
            must_commit = is_last or time.monotonic() - committed_at >= _COMMIT_INTERVAL_SECONDS
            if (polled or must_commit) and await _was_deleted(consumer, cursors):
                return
            if rebalances.count != count or polled.keys() - cursors.keys():
                return
            if rewound := [p for p, each in polled.items() if each[0].offset < cursors[p].offset]:
                # The topic was recreated, so it is a new source.
                await self._commit(consumer, await self._start(consumer, rewound))
                return
            if polled:
                await self._sender.send_all(self._copies(polled, cursors))
            for place, records in polled.items():
                cursors[place] = cursors[place]._replace(offset=records[-1].offset + 1)
            if must_commit:
                await self._commit(consumer, dict(cursors.items() - committed.items()))
                committed, committed_at = dict(cursors), time.monotonic()
                await self._note_progress(consumer, cursors)
            if is_last:
                return
            await wait_while(self._is_held_back)

    def _is_held_back(self) -> bool:
        return not self._is_finishing and sum(self._worker_lag().values()) > _MOST_LAG

    async def _resume(
        self, consumer: GuardedConsumer, is_still_ours: Callable[[], bool]
    ) -> dict[TopicPartition, Cursor]:
        if not (places := consumer.assignment()):
            return {}
        topic = self._source.topic
        numbers = {*(consumer.partitions_for_topic(topic) or ()), *(p.partition for p in places)}
        cursors = await committed_cursors(self._settings, topic, numbers)
        if new := [place for place in places if place not in cursors]:
            counts = (each.first_partitions or p.partition + 1 for p, each in cursors.items())
            first_partitions = max(counts, default=0)
            started = await self._start(consumer, new, first_partitions)
            if not is_still_ours():
                return {}
            # Before any copy, so that the next owner uses the same epoch.
            await self._commit(consumer, started)
            cursors |= started
        for place in places:
            consumer.seek(place, cursors[place].offset)
        return {place: cursors[place] for place in places}

    async def _start(
        self, consumer: GuardedConsumer, places: list[TopicPartition], first_partitions: int = 0
    ) -> dict[TopicPartition, Cursor]:
        count = first_partitions or len(consumer.partitions_for_topic(self._source.topic) or ())
        window_ms = self._settings.engine.max_age_ms
        return await first_cursors(consumer, places, count, self._clock.now_ms(), window_ms)

    @staticmethod
    async def _commit(consumer: GuardedConsumer, cursors: Mapping[TopicPartition, Cursor]) -> None:
        if cursors:
            await consumer.commit({place: each.as_commit() for place, each in cursors.items()})

    def _copies(self, polled: Polled, cursors: Mapping[TopicPartition, Cursor]) -> Records:
        copies: Records = defaultdict(list)
        kinds = Counter[str]()
        epochs = {place.partition: cursor.epoch for place, cursor in cursors.items()}
        # Whatever the timestamps are, a merge keeps each partition's own order.
        for fetched in heapq.merge(*polled.values(), key=attrgetter("timestamp")):
            try:
                message = _message_in(fetched, self._source)
            except Refused as refused:
                self._metrics.dead_letter(refused.reason)
                letter = wire.dead_letter(
                    fetched, refused, None, _mapped_part(fetched, self._source)
                )
                copies[TopicPartition(self._topics.dead_letters, 0)].append(letter)
                continue
            kinds["copied" if message else "filtered"] += 1
            if message:
                key, number = message.session_id.encode(), fetched.partition
                place = SourcePlace(fetched.topic, number, epochs[number], fetched.offset)
                headers = wire.source_headers(place, wire.traceparent_of(fetched))
                home = wire.home_partition(key, self._home_count)
                copy = Outgoing(key, encode_record(message), headers)
                copies[TopicPartition(self._topics.messages, home)].append(copy)
        for kind, count in kinds.items():
            self._metrics.record(kind, count)
        return copies

    async def _note_progress(
        self, consumer: GuardedConsumer, cursors: Mapping[TopicPartition, Cursor]
    ) -> None:
        ends = {p: consumer.highwater(p) for p in cursors if p in consumer.assignment()}
        behind = [end - await consumer.position(p) for p, end in ends.items() if end is not None]
        self._lag.set(max(0, sum(behind)))
        # An answer to a fetch proves the right to read. A worker with no partition never gets one.
        if behind or time.monotonic() - self._tried_at > _UNREFUSED_SECONDS:
            self._report(None)

    def _report(self, problem: str | None) -> None:
        if problem and problem != self._problem:
            _log.warning("%s This worker goes on, and reads the topic as soon as it can.", problem)
        elif self._problem and not problem:
            _log.warning("The source topic %s can now be read.", self._source.topic)
        self._problem = problem
        self._readable.set(not problem)


async def _was_deleted(consumer: GuardedConsumer, places: Collection[TopicPartition]) -> bool:
    """Kafka drops a deleted topic's commits. Its successor may have grown past our offsets."""
    return bool(places) and await consumer.committed(min(places)) is None


def _message_in(fetched: Fetched, source: Source) -> Message | None:
    """None for a tombstone, and for a record that the filter skips."""
    if fetched.value is None:
        return None
    # A producer that has no clock, or gives seconds, leaves a timestamp in the early 1970s.
    time = fetched.timestamp if FIRST_MILLISECOND <= fetched.timestamp < _YEAR_9999_MS else None
    return source.to_message(decode_json(fetched.value), time)


def _mapped_part(fetched: Fetched, source: Source) -> bytes | None:
    """What a dead letter holds. The rest of the record is not ours to keep."""
    try:
        return json.dumps(source.to_row(decode_json(fetched.value or b""))).encode()
    except Refused:
        return None

"""The thread in which Faust keeps its place in the consumer group, fetching on our terms."""

import asyncio
import logging
import re
import time
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError
from aiokafka.structs import OffsetAndMetadata
from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread
from faust.types import TP

from sentiment_streams.kafka.reader import new_consumer
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import Fetched
from sentiment_streams.settings import Settings
from sentiment_streams.tasks import best_effort
from sentiment_streams.worker.agent import Fetch
from sentiment_streams.worker.writer import Progress

T = TypeVar("T")

FAUST_LOG = logging.getLogger("faust")
"""For our subclasses of Faust's services, which would otherwise log under our name."""

_POLL_MS = 200
_MOST_MESSAGES = 1_000
_PAUSE_SECONDS = 0.05
_COMMIT_SECONDS = 2


class GroupThread(AIOKafkaConsumerThread):
    """The public methods are for the worker's own loop to call."""

    logger = FAUST_LOG

    def __init__(self, consumer: Any, settings: Settings, **options: Any) -> None:
        self._settings = settings
        self._topics = Topics(settings)
        self._joined = False
        self._fetching: asyncio.Task[Any] | None = None
        self._sought: int | None = None
        self._polled_at: dict[int, int] = {}
        self._next_watermarks = 0.0
        self.lag: dict[int, int] = {}
        super().__init__(consumer, **options)

    async def fetch_messages(self, assignment: int, numbers: Sequence[int]) -> Fetch:
        return await self._fetch(self._poll_messages(assignment, numbers)) or Fetch(assignment)

    async def fetch_rows(self, places: Sequence[TP]) -> dict[int, list[Fetched]]:
        return await self._fetch(self._poll([TopicPartition(*tp) for tp in places])) or {}

    async def commit_progress(self, progress: Mapping[int, Progress]) -> bool:
        """A commit only spares the next owner a replay, so a failure is no reason to stop."""
        return await self._in_thread(self._commit_progress(progress))

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        self._assignor = self.app.assignor
        return new_consumer(
            self._settings,
            group_id=self.app.conf.id,
            partition_assignment_strategy=[self._assignor],
            isolation_level="read_committed",
            session_timeout_ms=6_000,  # The least that brokers allow by default.
            heartbeat_interval_ms=500,
            rebalance_timeout_ms=10_000,
            metadata_max_age_ms=5_000,
        )

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        # A fetch that outlasted the rebalance would take records that Faust then throws away.
        self._joined = False
        if self._fetching:
            self._fetching.cancel()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        await super().on_partitions_assigned(assigned, generation_id)
        self._joined = True

    async def on_thread_stop(self) -> None:
        consumer, self._consumer = self._consumer, None
        await super().on_thread_stop()
        if consumer is not None:
            await best_effort(consumer.stop(), _COMMIT_SECONDS)

    async def _in_thread(self, work: Coroutine[Any, Any, T]) -> T:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.thread_loop))

    async def _fetch(self, poll: Coroutine[Any, Any, T]) -> T | None:
        async def unless_rebalancing() -> T | None:
            self._fetching = task = asyncio.ensure_future(poll)
            if not self._joined:
                task.cancel()
            await asyncio.wait([task])
            error = None if task.cancelled() else task.exception()
            if isinstance(error, KafkaError) and not error.retriable:
                raise error
            if task.cancelled() or isinstance(error, KafkaError):
                await asyncio.sleep(_PAUSE_SECONDS)
                return None
            return task.result()

        return await self._in_thread(unless_rebalancing())

    async def _poll(
        self, places: Sequence[TopicPartition], most: int | None = None
    ) -> dict[int, list[Fetched]]:
        if not places:  # To aiokafka, that would mean all of them.
            await asyncio.sleep(_PAUSE_SECONDS)
            return {}
        consumer = self._ensure_consumer()
        fetched = await consumer.getmany(*places, timeout_ms=_POLL_MS, max_records=most)
        return {place.partition: records for place, records in fetched.items()}

    async def _poll_messages(self, assignment: int, numbers: Sequence[int]) -> Fetch:
        # While a topic is missing, we can be given a partition of one without the other.
        places = [place for place in self._places() if place.partition in numbers]
        if self._sought != assignment:
            await self._seek_to_progress(places)
            self._sought, self._polled_at, self.lag = assignment, {}, {}
        watermarks = await self._watermarks(places)
        return Fetch(assignment, await self._poll(places, _MOST_MESSAGES), watermarks)

    def _places(self) -> list[TopicPartition]:
        return [
            tp for tp in self._ensure_consumer().assignment() if tp.topic == self._topics.messages
        ]

    async def _seek_to_progress(self, places: Sequence[TopicPartition]) -> None:
        """Go on from the committed offsets, unless a topic has been recreated since."""
        consumer = self._ensure_consumer()
        committed = await consumer._coordinator.fetch_committed_offsets(places) if places else {}
        done = {place: _from_commit(commit) for place, commit in committed.items()}
        starts = dict.fromkeys(places, 0) | {place: each.offset for place, each in done.items()}

        # A record that arrived later, yet lies before the offset, is in a new messages topic.
        since = {place: each.arrival + 1 for place, each in done.items() if each.arrival}
        for place, later in (await consumer.offsets_for_times(since)).items():
            if later is not None:
                starts[place] = min(starts[place], later.offset)

        # A changelog that has got shorter has lost its rows, which the messages can rebuild.
        changelogs = {TopicPartition(self._topics.windows, tp.partition): tp for tp in done}
        for changelog, end in (await consumer.end_offsets(list(changelogs))).items():
            if end < done[place := changelogs[changelog]].changelog_end:
                starts[place] = 0
                await consumer.commit({place: 0})

        for place, start in starts.items():
            consumer.seek(place, start)

    async def _watermarks(self, places: Iterable[TopicPartition]) -> dict[int, int]:
        if time.monotonic() < self._next_watermarks:
            return {}
        self._next_watermarks = time.monotonic() + _POLL_MS / 2000
        consumer, watermarks = self._ensure_consumer(), {}
        for place in places:
            polled_at, before = consumer.last_poll_timestamp(place), self._polled_at.get(place[1])
            if polled_at is None or polled_at == before:
                continue
            behind = max(0, consumer.highwater(place) - await consumer.position(place))
            self.lag = {**self.lag, place.partition: behind}
            self._polled_at[place.partition] = polled_at
            # The latest answer may have sat unread while we were paused, but it was asked for
            # after the one before it came.
            if before and not behind:
                watermarks[place.partition] = before
        return watermarks

    async def _commit_progress(self, progress: Mapping[int, Progress]) -> bool:
        offsets = {
            place: OffsetAndMetadata(done.offset, f"v1 {done.arrival} {done.changelog_end}")
            for place in self._places()
            if (done := progress.get(place.partition))
        }
        with suppress(KafkaError, TimeoutError):
            async with asyncio.timeout(_COMMIT_SECONDS):
                if offsets:
                    await self._ensure_consumer().commit(offsets)
                return True
        return False


def _from_commit(commit: OffsetAndMetadata) -> Progress:
    """An offset that an operator has set carries no note of ours, and is taken as it is."""
    note = re.match(r"v1 (\d+) (\d+)", commit.metadata or "")
    return Progress(commit.offset, *(map(int, note.groups()) if note else (0, 0)))

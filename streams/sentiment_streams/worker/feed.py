"""Chooses what Faust is given next: the changelog until the table is restored, then messages."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, NamedTuple, Protocol, TypeVar

from aiokafka.errors import IllegalStateError, KafkaError

from sentiment_streams.kafka.topics import Topics
from sentiment_streams.metrics import Metrics
from sentiment_streams.worker.polls import Fetch, Polls
from sentiment_streams.worker.table import ChangelogBatch, WindowTable
from sentiment_streams.worker.writer import Writer

T = TypeVar("T")

_log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.1
_CALL_SECONDS = 15
_COMMIT_TIMEOUT_SECONDS = 2


class Delivery(NamedTuple):
    """One event for Faust."""

    topic: str
    partition: int
    offset: int
    value: Fetch | ChangelogBatch


class Group(Protocol):
    polls: Polls

    def run(self, call: Coroutine[Any, Any, T]) -> Awaitable[T]:
        """Await one of the calls of `polls`, in the thread where it must run."""


class Feed:
    """Feeds records to Faust, and commits their offsets.

    Faust discards the records in flight whenever it pauses or resumes. So each pause or resume
    begins an epoch, in which we read again from the last commit and ignore older fetches. Rows
    store their offsets, so a record that is read twice is skipped.
    """

    def __init__(
        self,
        topics: Topics,
        table: WindowTable,
        writer: Writer,
        metrics: Metrics,
        before_each_epoch: Callable[[], None],
    ) -> None:
        self._topics = topics
        self._table = table
        self._writer = writer
        self._metrics = metrics
        self._before_each_epoch = before_each_epoch
        self.epoch = 0
        self._flowing = asyncio.Event()
        self._is_recovered = False
        self._measured_epoch: int | None = None
        self._ready_epoch: int | None = None
        self._rows_fetched_until: dict[int, int] = {}
        self._paused_at = time.monotonic()

    @property
    def is_ready(self) -> bool:
        return self._ready_epoch == self.epoch

    def pause(self) -> None:
        self._begin_epoch()
        self._flowing.clear()

    def resume(self) -> None:
        self._begin_epoch()
        self._flowing.set()

    def end_recovery(self) -> None:
        self._is_recovered = True

    async def deliveries(self, group: Group) -> list[Delivery]:
        await self._flowing.wait()
        epoch = self.epoch
        try:
            deliveries = await self._take_step(group, epoch)
        except (KafkaError, TimeoutError) as error:
            if not (_is_transient(error) or epoch != self.epoch):
                raise
            await asyncio.sleep(_RETRY_SECONDS)
            return []
        return deliveries if epoch == self.epoch else []

    async def commit(self, group: Group) -> None:
        """A commit only spares the next owner a replay, so a failure is no reason to stop."""
        if checkpoints := dict(self._writer.committable):
            with suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(
                    group.run(group.polls.commit(checkpoints)), _COMMIT_TIMEOUT_SECONDS
                )
                self._writer.note_committed(checkpoints)

    async def finish(self, group: Group) -> None:
        """Before the partitions go, write and commit what has been handled."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._writer.drain(), _COMMIT_TIMEOUT_SECONDS)
        await self.commit(group)

    def _begin_epoch(self) -> None:
        self._before_each_epoch()
        if self.is_ready:
            self._paused_at = time.monotonic()
        self.epoch += 1
        self._is_recovered, self._rows_fetched_until = False, {}

    async def _take_step(self, group: Group, epoch: int) -> list[Delivery]:
        owned = self._table.owned
        if not self._is_recovered or any(partition.is_behind for partition in owned.values()):
            return await self._fetch_rows(group)
        if self._measured_epoch != epoch:
            # Faust mistakes a timeout for a finished recovery, so check the broker's end offsets.
            await self._writer.drain()
            for number, extent in (await _call(group, group.polls.extents(owned))).items():
                owned[number].note_extent(*extent)
            self._measured_epoch = epoch
        elif self._ready_epoch != epoch:
            self._writer.committable.clear()  # The seek may go back before them.
            await _call(group, group.polls.seek_messages(owned, self._table.partition_count))
            self._ready_epoch = epoch
            self._report_ready()
        else:
            fetch = await group.run(group.polls.messages(epoch))
            # The whole fetch is one Faust event, under any one of its partitions. Its offset is
            # always 0, because Faust discards a lower offset, which a recreated topic would have.
            return [Delivery(self._topics.messages, n, 0, fetch) for n in fetch.checkpoints][:1]
        return []

    async def _fetch_rows(self, group: Group) -> list[Delivery]:
        starts = {number: each.known_until for number, each in self._table.owned.items()}
        fetched_until = self._rows_fetched_until
        seeks = {n: start for n, start in starts.items() if fetched_until.get(n) != start}
        fetched = await group.run(group.polls.rows(starts, seeks))
        fetched_until |= starts | {n: records[-1].offset + 1 for n, records in fetched.items()}
        topic = self._topics.windows
        return [
            Delivery(topic, number, records[-1].offset, ChangelogBatch(starts[number], records))
            for number, records in fetched.items()
        ]

    def _report_ready(self) -> None:
        if self.is_ready:
            seconds, sessions = time.monotonic() - self._paused_at, len(self._table)
            self._metrics.recovered(seconds, sessions)
            owned = ", ".join(map(str, sorted(self._table.owned))) or "none"
            _log.info(
                "Worker ready in %.1f s: partitions %s; %d sessions.", seconds, owned, sessions
            )


async def _call(group: Group, call: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wait_for(group.run(call), _CALL_SECONDS)


def _is_transient(error: Exception) -> bool:
    """`IllegalStateError` means that a rebalance has just taken the partition."""
    return isinstance(error, TimeoutError | IllegalStateError) or getattr(error, "retriable", False)

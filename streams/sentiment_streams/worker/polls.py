"""What a worker asks of the consumer in its group. These run in the thread that Faust gives it."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from aiokafka import TopicPartition

from sentiment_streams.kafka.consumer import GuardedConsumer
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import Fetched
from sentiment_streams.settings import Settings
from sentiment_streams.worker.checkpoints import Checkpoint, seek_to_checkpoints
from sentiment_streams.worker.clocks import BrokerClock

_POLL_MS = 200
_CHECK_SECONDS = 0.05
"""Between two looks at the idle partitions, which would otherwise cost more than a message."""
_MOST_MESSAGES = 1_000
_MOST_ROWS = 10_000
_RESPONSES_BACK = 3
"""A fetch response may have sat unread while we were paused, so it does not prove that nothing is
waiting now. It does prove that nothing was waiting when we saw the response two before it."""


@dataclass
class Fetch:
    """Everything that one poll of the messages brought. It is one event to Faust."""

    epoch: int
    records: dict[int, list[Fetched]] = field(repr=False)
    checkpoints: dict[int, Checkpoint]
    """For each partition that we read, where it stands once these records are handled."""

    @property
    def arrivals_ms(self) -> list[int]:
        return [record.timestamp for records in self.records.values() for record in records]

    @property
    def is_full(self) -> bool:
        """Then more records are probably waiting."""
        return sum(map(len, self.records.values())) >= _MOST_MESSAGES


class Polls:
    def __init__(self, consumer: GuardedConsumer, settings: Settings, clock: BrokerClock) -> None:
        self._consumer = consumer
        self._settings = settings
        self._topics = Topics(settings)
        self._clock = clock
        self._responses = defaultdict[int, deque[tuple[int, int]]](deque)
        """For a partition's latest fetch responses, aiokafka's stamp and when we first saw it."""
        self._checkpoints: dict[int, Checkpoint] = {}
        self._next_check = 0.0
        self.lag: dict[int, int] = {}

    async def extents(self, numbers: Collection[int]) -> dict[int, tuple[int, int]]:
        """Where these partitions of the changelog begin and end."""
        places = self._places(self._topics.windows, numbers)
        starts = await self._consumer.beginning_offsets(places)
        ends = await self._consumer.end_offsets(places)
        return {place.partition: (starts[place], ends[place]) for place in places}

    async def rows(
        self, numbers: Collection[int], seeks: Mapping[int, int]
    ) -> dict[int, list[Fetched]]:
        for place in self._places(self._topics.windows, seeks):
            self._consumer.seek(place, seeks[place.partition])
        return await self._poll(self._places(self._topics.windows, numbers), _MOST_ROWS)

    async def seek_messages(self, homes: Collection[int], changelog_partitions: int) -> None:
        """Begin to read our home partitions, and our share of those past the changelog's count."""
        self._responses.clear()
        self.lag = {}
        assigned = {place.partition for place in self._consumer.assignment()}
        numbers = {n for n in assigned if n in homes or n >= changelog_partitions}
        places = self._places(self._topics.messages, numbers)
        self._checkpoints = await seek_to_checkpoints(
            self._consumer, places, self._settings, changelog_partitions
        )

    async def messages(self, epoch: int) -> Fetch:
        checkpoints = self._checkpoints
        places = self._places(self._topics.messages, checkpoints)
        if (now := time.monotonic()) >= self._next_check:
            self._next_check = now + _CHECK_SECONDS
            for place in places:
                await self._advance_if_caught_up(place)
        polled = await self._poll(places, _MOST_MESSAGES)
        for number, records in polled.items():
            arrival_ms = max(checkpoints[number].arrival_ms, *[r.timestamp for r in records])
            last = records[-1]
            checkpoints[number] = Checkpoint(
                last.offset + 1, arrival_ms, watermark_ms=last.timestamp
            )
        return Fetch(epoch, polled, dict(checkpoints))

    async def commit(self, checkpoints: Mapping[int, Checkpoint]) -> None:
        if places := self._places(self._topics.messages, checkpoints):
            await self._consumer.commit({p: checkpoints[p.partition].as_commit() for p in places})

    def _places(self, topic: str, numbers: Collection[int]) -> list[TopicPartition]:
        assigned = self._consumer.assignment()
        return [place for place in assigned if place.topic == topic and place.partition in numbers]

    async def _poll(self, places: list[TopicPartition], most: int) -> dict[int, list[Fetched]]:
        if not places:  # To aiokafka, that would mean all of them.
            await asyncio.sleep(_POLL_MS / 1000)
            return {}
        fetched = await self._consumer.poll(places, _POLL_MS, most)
        return {place.partition: records for place, records in fetched.items()}

    async def _advance_if_caught_up(self, place: TopicPartition) -> None:
        """With no record waiting, a partition's watermark follows the broker's clock."""
        consumer, number = self._consumer, place.partition
        responses = self._responses[number]
        stamp = consumer.last_poll_timestamp(place) if place in consumer.assignment() else None
        if stamp is None or (responses and responses[-1][0] == stamp):
            return
        responses.append((stamp, self._clock.now_ms()))
        position = await consumer.position(place)
        behind = max(0, consumer.highwater(place) - position)
        self.lag = self.lag | {number: behind}
        if len(responses) >= _RESPONSES_BACK:
            _, seen_at_ms = responses.popleft()
            if seen_at_ms and not behind:
                arrival_ms = self._checkpoints[number].arrival_ms
                self._checkpoints[number] = Checkpoint(
                    position, arrival_ms, watermark_ms=seen_at_ms
                )

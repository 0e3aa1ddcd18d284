"""What a worker asks of the consumer in its group. These run in the thread that Faust gives it."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from aiokafka import TopicPartition

from sentiment_streams.kafka.consumer import GuardedConsumer
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import Fetched
from sentiment_streams.settings import Settings
from sentiment_streams.worker.broker_clock import BrokerClock
from sentiment_streams.worker.progress import Progress, seek_to_progress

_POLL_MS = 200
_MOST_MESSAGES = 1_000
_MOST_ROWS = 10_000
_ANSWERS_BACK = 3
"""An answer may have sat unread while we were paused, but it was asked for after the one before
it came, and so after we saw the one before that."""


@dataclass
class Fetch:
    """Everything that one poll of the messages brought. It is one event to Faust."""

    epoch: int
    records: dict[int, list[Fetched]] = field(repr=False)
    watermarks_ms: dict[int, int]
    """For a partition, a time by which no record is left unread."""


class Polls:
    def __init__(self, consumer: GuardedConsumer, settings: Settings, clock: BrokerClock) -> None:
        self._consumer = consumer
        self._settings = settings
        self._topics = Topics(settings)
        self._clock = clock
        self._answers = defaultdict[int, deque[tuple[int, int]]](deque)
        """For a partition's latest answers from the broker, a mark and when we first saw it."""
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

    async def seek_messages(self, numbers: Collection[int]) -> None:
        self._answers.clear()
        self.lag = {}
        places = self._places(self._topics.messages, numbers)
        await seek_to_progress(self._consumer, places, self._settings)

    async def messages(self, epoch: int, numbers: Collection[int]) -> Fetch:
        places = self._places(self._topics.messages, numbers)
        watermarks_ms = {place.partition: await self._watermark_ms(place) for place in places}
        return Fetch(epoch, await self._poll(places, _MOST_MESSAGES), watermarks_ms)

    async def commit(self, progress: Mapping[int, Progress]) -> None:
        if places := self._places(self._topics.messages, progress):
            await self._consumer.commit({p: progress[p.partition].as_commit() for p in places})

    def _places(self, topic: str, numbers: Collection[int]) -> list[TopicPartition]:
        # While a topic is missing, we can be given a partition of one without the other.
        assigned = self._consumer.assignment()
        return [place for place in assigned if place.topic == topic and place.partition in numbers]

    async def _poll(self, places: list[TopicPartition], most: int) -> dict[int, list[Fetched]]:
        if not places:  # To aiokafka, that would mean all of them.
            await asyncio.sleep(_POLL_MS / 1000)
            return {}
        fetched = await self._consumer.poll(places, _POLL_MS, most)
        return {place.partition: records for place, records in fetched.items()}

    async def _watermark_ms(self, place: TopicPartition) -> int:
        consumer, answers = self._consumer, self._answers[place.partition]
        mark = consumer.last_poll_timestamp(place) if place in consumer.assignment() else None
        if mark is None or (answers and answers[-1][0] == mark):
            return 0
        answers.append((mark, self._clock.now_ms()))
        behind = max(0, consumer.highwater(place) - await consumer.position(place))
        self.lag = self.lag | {place.partition: behind}
        if len(answers) < _ANSWERS_BACK:
            return 0
        _, seen_at_ms = answers.popleft()
        return 0 if behind else seen_at_ms

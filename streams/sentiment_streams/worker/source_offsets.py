"""Where to resume each partition of a source topic, as its consumer group's commits record it."""

import re
from collections.abc import Collection
from typing import NamedTuple, Self

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.structs import OffsetAndMetadata

from sentiment_streams.kafka.admin import open_admin_client
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.settings import Settings
from sentiment_streams.worker.checkpoints import read_commits


class Cursor(NamedTuple):
    offset: int
    """The next to read."""
    epoch: int = 0
    """When this partition was first read. It tells a recreated topic's offsets from the old."""
    first_partitions: int = 0
    """How many partitions the topic had when it became a source."""

    def as_commit(self) -> OffsetAndMetadata:
        return OffsetAndMetadata(self.offset, f"v1 {self.epoch} {self.first_partitions}")

    @classmethod
    def from_commit(cls, commit: OffsetAndMetadata) -> Self:
        """An operator's commit has no metadata."""
        numbers = re.match(r"v1 (\d+) (\d+)", commit.metadata or "")
        return cls(commit.offset, *map(int, numbers.groups() if numbers else ()))


async def committed_cursors(
    settings: Settings, topic: str, partitions: Collection[int]
) -> dict[TopicPartition, Cursor]:
    places = [TopicPartition(topic, number) for number in partitions]
    async with open_admin_client(settings) as admin:
        commits = await read_commits(admin, Topics(settings).source_group(topic), places)
    return {place: Cursor.from_commit(each) for place, each in commits.items() if each.offset >= 0}


async def first_cursors(
    consumer: AIOKafkaConsumer,
    places: list[TopicPartition],
    first_partitions: int,
    now_ms: int,
    window_ms: int,
) -> dict[TopicPartition, Cursor]:
    """A new source starts one window back. A partition that was added later is read whole."""
    # The ends come first, so that a record which lands between the two requests is not passed.
    ends = await consumer.end_offsets(places)
    recent = await consumer.offsets_for_times(dict.fromkeys(places, max(0, now_ms - window_ms)))
    starts = {place: found.offset if (found := recent[place]) else ends[place] for place in places}
    return {
        place: Cursor(start if place.partition < first_partitions else 0, now_ms, first_partitions)
        for place, start in starts.items()
    }

"""How far each partition of the messages has been handled, as the group's commits record it."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import GroupCoordinatorNotAvailableError
from aiokafka.structs import OffsetAndMetadata

from sentiment_streams.kafka.admin import open_admin_client
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.settings import Settings


class Checkpoint(NamedTuple):
    offset: int
    """The offset of the next record to read."""
    arrival_ms: int = 0
    """The latest time at which any record before `offset` arrived at the broker."""
    changelog_end: int = 0
    """An offset that the changelog's partition of the same number has reached."""
    changelog_partitions: int = 0
    watermark_ms: int = 0
    """Every record that landed here before this time has been applied or forwarded."""

    def as_commit(self) -> OffsetAndMetadata:
        return OffsetAndMetadata(self.offset, " ".join(["v1", *map(str, self[1:])]))

    @classmethod
    def from_commit(cls, commit: OffsetAndMetadata) -> Self:
        """An operator's commit has no metadata, and release 0.2.0 wrote only two numbers."""
        numbers = re.match(r"v1((?: \d+){2,4})", commit.metadata or "")
        return cls(max(0, commit.offset), *map(int, numbers[1].split() if numbers else ()))


async def read_commits(
    admin: AIOKafkaAdminClient, group: str, places: Sequence[TopicPartition]
) -> dict[TopicPartition, OffsetAndMetadata]:
    """This needs an admin client, because a consumer gives a commit without its metadata."""
    commits = await admin.list_consumer_group_offsets(group, partitions=places) if places else {}
    if len(commits) < len(places):  # aiokafka ignores the error of a coordinator that is moving.
        raise GroupCoordinatorNotAvailableError
    return commits


async def read_checkpoints(
    admin: AIOKafkaAdminClient, group: str, places: Sequence[TopicPartition]
) -> dict[TopicPartition, Checkpoint]:
    commits = await read_commits(admin, group, places)
    return {place: Checkpoint.from_commit(commit) for place, commit in commits.items()}


async def seek_to_checkpoints(
    consumer: AIOKafkaConsumer,
    places: Sequence[TopicPartition],
    settings: Settings,
    changelog_partitions: int,
) -> dict[int, Checkpoint]:
    """Resume from the committed offsets, or from further back if a topic has changed since."""
    topics = Topics(settings)
    async with open_admin_client(settings) as admin:
        starts = await read_checkpoints(admin, topics.workers_group, places)

    # If a record newer than the checkpoint has a lower offset, the topic is new: resume there.
    since = {place: each.arrival_ms + 1 for place, each in starts.items() if each.arrival_ms}
    for place, later in (await consumer.offsets_for_times(since)).items():
        if later is not None and later.offset < starts[place].offset:
            starts[place] = Checkpoint(later.offset)

    # A changelog that was recreated or resized lacks rows, which the messages can rebuild.
    homes = [place.partition for place in places if place.partition < changelog_partitions]
    ends = await consumer.end_offsets([TopicPartition(topics.windows, n) for n in homes])
    for place, start in starts.items():
        end = ends.get(TopicPartition(topics.windows, place.partition), 0)
        if end < start.changelog_end or start.changelog_partitions not in (0, changelog_partitions):
            starts[place] = Checkpoint(0)
            await consumer.commit({place: 0})
        consumer.seek(place, starts[place].offset)
    return {place.partition: start._replace(watermark_ms=0) for place, start in starts.items()}

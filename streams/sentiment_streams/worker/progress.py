"""How far a partition has been handled, and where its next owner should go on from."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.structs import OffsetAndMetadata

from sentiment_streams.kafka.connection import client_options
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.settings import Settings


class Progress(NamedTuple):
    offset: int
    """The next to read."""
    arrival_ms: int = 0
    """The greatest among the records before it."""
    changelog_end: int = 0
    """An offset that the changelog has reached."""

    def as_commit(self) -> OffsetAndMetadata:
        return OffsetAndMetadata(self.offset, f"v1 {self.arrival_ms} {self.changelog_end}")

    @classmethod
    def from_commit(cls, commit: OffsetAndMetadata) -> Self:
        """An offset that an operator has set carries no note of ours, and is taken as it is."""
        note = re.match(r"v1 (\d+) (\d+)", commit.metadata or "")
        return cls(commit.offset, *map(int, note.groups() if note else ()))


async def seek_to_progress(
    consumer: AIOKafkaConsumer, places: Sequence[TopicPartition], settings: Settings
) -> None:
    """Go on from the committed offsets, unless a topic has been recreated since."""
    committed = await _committed(settings)
    done = {place: committed[place] for place in places if place in committed}
    starts = dict.fromkeys(places, 0) | {place: each.offset for place, each in done.items()}

    # A record that arrived later, yet lies before the offset, is in a new messages topic.
    since = {place: each.arrival_ms + 1 for place, each in done.items() if each.arrival_ms}
    for place, later in (await consumer.offsets_for_times(since)).items():
        if later is not None:
            starts[place] = min(starts[place], later.offset)

    # A changelog that has got shorter has lost its rows, which the messages can rebuild.
    windows = Topics(settings).windows
    changelogs = {TopicPartition(windows, place.partition): place for place in done}
    for changelog, end in (await consumer.end_offsets(list(changelogs))).items():
        if end < done[place := changelogs[changelog]].changelog_end:
            starts[place] = 0
            await consumer.commit({place: 0})

    for place, start in starts.items():
        consumer.seek(place, start)


async def _committed(settings: Settings) -> dict[TopicPartition, Progress]:
    """A consumer gives a commit's offset alone, and not the note beside it."""
    admin = AIOKafkaAdminClient(**client_options(settings))
    try:
        await admin.start()
        commits = await admin.list_consumer_group_offsets(Topics(settings).workers_group)
    finally:
        await admin.close()
    return {place: Progress.from_commit(commit) for place, commit in commits.items()}

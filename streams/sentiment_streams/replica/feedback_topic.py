"""Reads and erases the verdicts that workers keep in the feedback topic."""

from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete

from sentiment_streams.clock import now_ms
from sentiment_streams.kafka.admin import open_admin_client
from sentiment_streams.kafka.reader import open_reader
from sentiment_streams.kafka.sender import Sender
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import VERDICTS_ERASED_KEY, Outgoing
from sentiment_streams.records import Feedback, parse_feedback
from sentiment_streams.settings import Settings


async def read_feedback(settings: Settings, end: int | None = None) -> list[Feedback]:
    place = TopicPartition(Topics(settings).feedback, 0)
    async with open_reader(settings) as reader:
        records = reader.read(place, 0, await reader.end_of(place) if end is None else end)
        by_key = {record.key: record.value async for record in records if record.value}
    return parse_feedback(by_key.values())


async def erase_feedback(settings: Settings, sender: Sender) -> int:
    topics = Topics(settings)
    topic = topics.feedback
    # The verdicts' own records stay among the messages for a window, and may be replayed.
    # A null value would be a tombstone, which compaction removes.
    await sender.send_one(topics.patterns, 0, Outgoing(VERDICTS_ERASED_KEY, b""))
    # Kafka deletes only closed segments. Verdicts are stamped zero, so this closes theirs.
    marker = await sender.send_one(topic, 0, Outgoing(b"erased", None, timestamp=now_ms()))
    erased = len(await read_feedback(settings, marker.offset))
    async with open_admin_client(settings) as admin:
        await admin.delete_records({TopicPartition(topic, 0): RecordsToDelete(marker.offset)})
    return erased

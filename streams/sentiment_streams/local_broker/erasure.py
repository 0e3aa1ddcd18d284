"""A stopped broker expires nothing, so the words that it no longer needs go as it stops.

Kafka's own deletion spares the open segment and takes minutes. So this works on the files of the
stopped broker, and leaves a partition as retention would: one empty segment at its end offset.
"""

import asyncio
from pathlib import Path

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.admin import open_admin
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.local_broker.broker import LocalBroker
from sentiment_streams.settings import Settings

_ASK_SECONDS = 10
_SEGMENT_FILES = ("*.log*", "*index*")


def stop_and_erase_words(broker: LocalBroker, settings: Settings) -> bool:
    """Erase the dead letters, and each partition of messages that is applied to its end.

    A worker commits an offset only after the rows that it caused, so no restart reads those records
    again. Says whether any messages are left.
    """
    topics = Topics(settings)
    applied = asyncio.run(_applied_offsets(settings))
    broker.stop()
    any_left = False
    with broker.lock_folder():
        for (topic, number), end in _end_offsets(broker).items():
            done = applied.get((topic, number), 0)
            folder = broker.data_folder / f"{topic}-{number}"
            if topic == topics.dead_letters or (topic == topics.messages and done == end):
                _empty(folder, end)
            elif topic == topics.messages:
                any_left |= any(path.stat().st_size for path in folder.glob("*.log"))
    return any_left


async def _applied_offsets(settings: Settings) -> dict[tuple[str, int], int]:
    try:
        async with asyncio.timeout(_ASK_SECONDS), open_admin(settings) as admin:
            return await admin.committed_offsets(Topics(settings).workers_group)
    except TimeoutError:
        raise KafkaSetupError("Kafka did not say how far the worker had read.") from None


def _end_offsets(broker: LocalBroker) -> dict[tuple[str, int], int]:
    """After a clean stop, every record is on disk, and a recovery point is its partition's end."""
    if not (broker.data_folder / ".kafka_cleanshutdown").exists():
        raise KafkaSetupError(f"Kafka did not stop cleanly. {broker.why_it_failed()}")
    checkpoint = broker.data_folder / "recovery-point-offset-checkpoint"
    _version, _count, *lines = checkpoint.read_text().splitlines()
    return {(topic, int(number)): int(end) for topic, number, end in map(str.split, lines)}


def _empty(partition: Path, end: int) -> None:
    # First, so that offsets go on from the same place even if this is cut short.
    last = partition / f"{end:020}.log"
    last.touch(mode=0o600)
    for path in sorted(path for pattern in _SEGMENT_FILES for path in partition.glob(pattern)):
        if path.stem != last.stem:
            path.unlink()

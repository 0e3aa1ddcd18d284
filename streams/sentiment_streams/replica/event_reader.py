"""Reads the event topics for a bridge's listeners.

It has a consumer of its own, because every fetch names all of its consumer's partitions. With these
among them, each row that a caller waits for would take longer to fetch.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka import TopicPartition

from sentiment_streams.kafka.consumer import GuardedConsumer, open_consumer
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.records import EVENT_TYPES
from sentiment_streams.replica.follower import FETCH_BYTES, MOST_RECORDS, POLL_MS
from sentiment_streams.replica.held_events import HeldEvents
from sentiment_streams.runtime.listeners import Listeners
from sentiment_streams.settings import Settings


class EventReader:
    def __init__(self, settings: Settings, held_events: HeldEvents, listeners: Listeners) -> None:
        self._settings = settings
        self._held_events = held_events
        self._listeners = listeners
        topics = Topics(settings).events
        self._kinds = {
            topics[kind]: kind for kind in EVENT_TYPES if kind != "turn" or settings.turn_events
        }

    @asynccontextmanager
    async def open(self, partitions: int) -> AsyncIterator[GuardedConsumer]:
        """A consumer that stands at the end of each topic, and so misses no later event."""
        places = [TopicPartition(topic, n) for topic in self._kinds for n in range(partitions)]
        async with open_consumer(self._settings, fetch_max_bytes=FETCH_BYTES) as consumer:
            consumer.assign(places)
            for place, end in (await consumer.end_offsets(places)).items():
                consumer.seek(place, end)
            yield consumer

    async def read(self, consumer: GuardedConsumer) -> None:
        """Raises aiokafka's errors."""
        places = consumer.assignment()
        while True:
            fetched = await consumer.poll(places, POLL_MS, MOST_RECORDS)
            if self._listeners:
                for place, records in fetched.items():
                    for record in records:
                        self._held_events.offer(self._kinds[place.topic], record.value or b"")
            self._held_events.tick()
            await asyncio.sleep(0)

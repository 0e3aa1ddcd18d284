"""An idempotent producer that is replaced whenever it fails."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from aiokafka import AIOKafkaProducer, TopicPartition, errors
from aiokafka.producer.message_accumulator import BatchBuilder

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.connection import RETRY_BACKOFF_MS, client_options
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import Outgoing
from sentiment_streams.sessions.row import Origin
from sentiment_streams.settings import Settings
from sentiment_streams.tasks import best_effort

_BATCH_BYTES = 512 * 1024
_REQUEST_BYTES = 1_000_000
"""Azure Event Hubs hangs up on a request that is much larger."""
_RETRY_SECONDS = 0.5
_MOST_REFUSALS = 3
"""A new producer cures some refusals, such as of a sequence number. The others are permanent."""
_PLAIN, _GZIP, _ZSTD = 0, 1, 4
NOT_ALLOWED = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
)


class Written(NamedTuple):
    place: TopicPartition
    start: int
    end: int
    stamped_ms: int
    """By the broker's clock, or -1 from a broker that does not say."""


class Sender:
    """After one failed batch aiokafka's sequence numbers have a hole, and all later ones fail."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        topics = Topics(settings)
        # A dead letter that came compressed could otherwise fill the broker's disk. Rows repeat the
        # same names, and every bridge reads them all.
        self._codecs = {topics.dead_letters: _GZIP, topics.windows: _ZSTD}
        self._producer: AIOKafkaProducer | None = None
        self._starting = asyncio.Lock()

    async def send_one(self, topic: str, partition: int, record: Outgoing) -> Origin:
        """Try once. The arrival is 0 if the broker does not say. Raises aiokafka's errors."""
        producer = await self.connect()
        try:
            written = await producer.send_and_wait(
                topic, record.value, record.key, partition, record.timestamp, list(record.headers)
            )
        except errors.KafkaError:
            await self._discard(producer)
            raise
        return Origin(partition, written.offset, written.timestamp if written.timestamp_type else 0)

    async def send_all(self, records: Mapping[TopicPartition, Sequence[Outgoing]]) -> list[Written]:
        """Write everything at least once and in order, however long the broker is away."""
        refusals = 0
        while True:
            try:
                return await self._send_batches(await self.connect(), records)
            except errors.KafkaError as error:
                refusals += isinstance(error, errors.BrokerResponseError) and not error.retriable
                if refusals >= _MOST_REFUSALS:
                    topics = ", ".join(sorted({place.topic for place in records}))
                    raise KafkaSetupError(
                        f"Kafka refuses what the worker writes to one of {topics}: {error!r}\n"
                        "Nothing is lost. Check those topics' settings and this user's rights."
                    ) from None
                await self.close()
                await asyncio.sleep(_RETRY_SECONDS)

    async def connect(self) -> AIOKafkaProducer:
        async with self._starting:
            if self._producer is None:
                producer = AIOKafkaProducer(
                    **client_options(self._settings),
                    enable_idempotence=True,
                    max_batch_size=_BATCH_BYTES,
                    request_timeout_ms=10_000,
                    retry_backoff_ms=RETRY_BACKOFF_MS,
                )
                try:
                    await producer.start()
                except BaseException:
                    await self._discard(producer)
                    raise
                self._producer = producer
            return self._producer

    async def close(self) -> None:
        if self._producer:
            await self._discard(self._producer)

    async def _discard(self, producer: AIOKafkaProducer) -> None:
        if self._producer is producer:
            self._producer = None
        # Stopping waits for every batch to be delivered, which may be never.
        await best_effort(producer.stop())
        await best_effort(producer._sender.close())
        await producer.client.close()

    async def _send_batches(
        self, producer: AIOKafkaProducer, records: Mapping[TopicPartition, Sequence[Outgoing]]
    ) -> list[Written]:
        counts: list[int] = []
        deliveries: list[asyncio.Future[Any]] = []
        in_flight_bytes = 0
        for place, outgoing in records.items():
            for batch in _batches(outgoing, self._codecs.get(place.topic, _PLAIN)):
                if deliveries and in_flight_bytes + batch.size() > _REQUEST_BYTES:
                    await asyncio.gather(*deliveries)
                    in_flight_bytes = 0
                in_flight_bytes += batch.size()
                counts.append(batch.record_count())
                deliveries.append(
                    await producer.send_batch(batch, place.topic, partition=place.partition)
                )
        return [
            Written(done.topic_partition, done.offset, done.offset + count, done.timestamp)
            for done, count in zip(await asyncio.gather(*deliveries), counts, strict=True)
        ]


def _batches(records: Sequence[Outgoing], codec: int) -> Iterator[BatchBuilder]:
    batch = BatchBuilder(_BATCH_BYTES, codec)
    for each in records:
        while not batch.append(
            key=each.key, value=each.value, headers=[*each.headers], timestamp=each.timestamp
        ):
            yield batch
            batch = BatchBuilder(_BATCH_BYTES, codec)
    if batch.record_count():
        yield batch

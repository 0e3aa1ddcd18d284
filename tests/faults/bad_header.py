"""Writes a header whose name is not UTF-8, which no Python client does of its own accord."""

from aiokafka import AIOKafkaProducer
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy

from sentiment_streams.kafka.connection import client_options

CODECS = {"none": 0, "zstd": 4}


class Latin1(str):
    def encode(self, *_):
        return super().encode("latin-1")


class TrustingBatch(BatchBuilder):
    """A transactional batch on aiokafka's pure-Python builder, which lets a name encode itself."""

    def __init__(self, codec):
        super().__init__(0, 0)
        self._builder = _DefaultRecordBatchBuilderPy(2, CODECS[codec], 1, -1, -1, 0, 10**6)

    def _set_producer_state(self, *state):
        self._builder.set_producer_state(*state)


def has_bad_header(record):
    """confluent-kafka crashes if it is asked for such a record's headers."""
    return (record.value() or b"").endswith(b"} ")


async def publish_bad_between_good(kafka, topic, partition, record, codec="none", commit=True):
    """One transaction with the same `(key, value)` three times, the second with the header.

    Its value also ends with a space, by which `has_bad_header` knows it.
    """
    batch = TrustingBatch(codec)
    key, value = record
    for headers in ([], [(Latin1("café"), b"1")], []):
        batch.append(key=key, value=value + b" " * len(headers), headers=headers, timestamp=None)
    options = client_options(kafka.settings()) | {"transactional_id": f"{kafka.prefix}-bad"}
    async with AIOKafkaProducer(**options) as producer:
        await producer.begin_transaction()
        await (await producer.send_batch(batch, topic, partition=partition))
        await (producer.commit_transaction() if commit else producer.abort_transaction())

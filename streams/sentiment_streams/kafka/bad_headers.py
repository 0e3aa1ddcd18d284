"""Reads past a header whose name is not UTF-8.

Kafka's protocol forbids one, but brokers store it, and aiokafka then raises for the whole fetch.
So this fetches the raw batches, repairs the names, and has aiokafka read the result.
"""

import dataclasses
import struct
from typing import Any

from aiokafka import AIOKafkaClient, TopicPartition, codec, errors
from aiokafka.consumer.fetcher import READ_COMMITTED, PartitionRecords
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.record import MemoryRecords
from aiokafka.record.util import decode_varint

from sentiment_streams.kafka.wire import BAD_HEADER, Fetched

_FETCH_BYTES = 65_536
_BATCH = struct.Struct(">qi9sh34si")
"""Base offset, length, three fields, attributes, six more fields, and the count of records."""
_BEFORE_LENGTH_COUNTS = struct.calcsize(">qi")
_CODEC_BITS = 0x07
_UNPACK = (bytes, codec.gzip_decode, codec.snappy_decode, codec.lz4_decode, codec.zstd_decode)


async def read_leniently(
    client: AIOKafkaClient, place: TopicPartition, offset: int
) -> tuple[list[Fetched], int]:
    """Some records from an offset, and the next offset. Those at fault have `BAD_HEADER` alone."""
    wanted = [(place.topic, [(place.partition, offset, _FETCH_BYTES)])]
    leader = client.cluster.leader_for_partition(place)
    if leader in (None, -1):
        raise errors.LeaderNotAvailableError
    response = await client.send(leader, FetchRequest(0, 0, _FETCH_BYTES, READ_COMMITTED, wanted))
    [answer] = response.to_object()["topics"][0]["partitions"]
    if answer["error_code"]:
        raise errors.for_code(answer["error_code"])

    batches, at_fault = _repair_batches(answer["message_set"] or b"")
    aborted = [tuple(each.values()) for each in answer["aborted_transactions"] or ()]
    # No checksum is checked, since the repair has changed what it covers.
    reader = PartitionRecords(
        place, MemoryRecords(batches), aborted, offset, None, None, False, READ_COMMITTED
    )
    records = [_marked(record) if record.offset in at_fault else record for record in reader]
    return records, reader.next_fetch_offset


def _marked(record: Any) -> Fetched:
    marked: Fetched = dataclasses.replace(record, headers=((BAD_HEADER, b""),))
    return marked


def _repair_batches(data: bytes) -> tuple[bytes, set[int]]:
    """The whole batches, uncompressed, and the offsets of the records that had to be repaired."""
    repaired, at_fault, start = bytearray(), set(), 0
    while start + _BATCH.size <= len(data):
        base_offset, length, before, attributes, after, count = _BATCH.unpack_from(data, start)
        end = start + _BEFORE_LENGTH_COUNTS + length
        if end > len(data):
            break
        records = bytearray(_UNPACK[attributes & _CODEC_BITS](data[start + _BATCH.size : end]))
        at_fault |= {base_offset + delta for delta in _repair_records(records, count)}
        length = _BATCH.size - _BEFORE_LENGTH_COUNTS + len(records)
        repaired += _BATCH.pack(
            base_offset, length, before, attributes & ~_CODEC_BITS, after, count
        )
        repaired += records
        start = end
    return bytes(repaired), at_fault


def _repair_records(records: bytearray, count: int) -> set[int]:
    """Write over each bad name in place. Returns the offset deltas of the records that had one."""
    deltas, at = set(), 0
    for _ in range(count):
        _length, at = decode_varint(records, at)
        _timestamp, at = decode_varint(records, at + 1)  # After a byte of attributes.
        delta, at = decode_varint(records, at)
        _key, at = _field(records, at)
        _value, at = _field(records, at)
        header_count, at = decode_varint(records, at)
        for _ in range(header_count):
            name, at = _field(records, at)
            _value, at = _field(records, at)
            try:
                records[name].decode()
            except UnicodeDecodeError:
                records[name] = b"?" * (name.stop - name.start)
                deltas.add(delta)
    return deltas


def _field(records: bytearray, at: int) -> tuple[slice, int]:
    """Where some bytes lie that follow their length, which is -1 for null, and where they end."""
    length, start = decode_varint(records, at)
    end = start + max(0, length)
    return slice(start, end), end

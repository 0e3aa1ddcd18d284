"""What a worker does with each record and each tick. It reads and writes nothing itself."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from hashlib import blake2b

import orjson
from aiokafka import TopicPartition

from sentiment_engine import Message
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import NoRoom, Refused
from sentiment_streams.kafka import wire
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import Fetched, Outgoing
from sentiment_streams.limits import MAX_RECORD_BYTES
from sentiment_streams.metrics import Metrics
from sentiment_streams.records import Event, Record, StateEvent, parse_record
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.settings import Settings
from sentiment_streams.worker.partition import Partition
from sentiment_streams.worker.writer import Output, Progress

_LONGEST_DEAD_KEY = 1024


class Processor:
    def __init__(
        self, settings: Settings, partition_count: int, patterns: Patterns, metrics: Metrics
    ) -> None:
        self._settings = settings
        self._topics = Topics(settings)
        self._partition_count = partition_count
        self._patterns = patterns
        self._metrics = metrics
        self.partitions: dict[int, Partition] = {}
        digest = wire.settings_digest(settings, patterns.engine_at())
        self._heartbeat = Outgoing(wire.HEARTBEAT_KEY, orjson.dumps(wire.Heartbeat(digest)))

    def session_count(self) -> int:
        return sum(len(partition.table) for partition in list(self.partitions.values()))

    def own(self, numbers: Iterable[int]) -> None:
        before = self.partitions
        max_age_ms = self._settings.engine.max_age_ms
        self.partitions = {n: before.pop(n, Partition(max_age_ms)) for n in numbers}
        for lost in before.values():
            self._metrics.timer((), lost.table)

    def handle(self, number: int, records: Sequence[Fetched], output: Output) -> None:
        partition = self.partitions[number]
        changed: dict[str, None] = {}
        for fetched in records:
            try:
                record = parse_record(fetched.value or b"", fetched.key)
                if not self._apply(record, fetched, output):
                    continue
            except Refused as refused:
                self._dead_letter(fetched, refused, output)
                continue
            changed[record.session_id] = None
            if fetched.headers and wire.is_awaited(fetched):
                del changed[record.session_id]
                self._write_rows(number, [record.session_id], output)
        self._write_rows(number, changed, output)
        arrivals = [fetched.timestamp for fetched in records]
        partition.last_arrival = max(partition.last_arrival, *arrivals)
        output.arrivals += arrivals
        output.progress[number] = Progress(
            records[-1].offset + 1, partition.last_arrival, max(1, partition.known_until)
        )

    def tick(self, watermarks: Mapping[int, int], output: Output) -> None:
        """Run each partition's timer, never past a record that is still waiting to be read."""
        for number, partition in self.partitions.items():
            now = max(partition.clock, partition.last_arrival, watermarks.get(number, 0))
            partition.clock = now
            if partition.table.is_due(now):
                events, evicted = partition.table.tick(now, self._patterns.engine_at(now))
                self._metrics.timer(events, evicted)
                self._write_events(number, events, output)
                # Compaction merges old segments into new ones, so retention alone would not do.
                self._write_rows(number, evicted, output)
            if partition.spoilt:
                live = [
                    each for each in partition.spoilt if partition.table.is_live(each, now_ms())
                ]
                self._write_rows(number, live, output)
                partition.spoilt = set()

    def beat(self, output: Output) -> None:
        for number in self.partitions:
            output.rows[TopicPartition(self._topics.windows, number)].append(self._heartbeat)

    def _apply(self, record: Record, fetched: Fetched, output: Output) -> bool:
        """Says whether the session's row has changed."""
        number, session_id, origin = fetched.partition, record.session_id, wire.origin_of(fetched)
        table = self.partitions[number].table
        if session_id not in table:
            key = session_id.encode()
            if (home := wire.home_partition(key, self._partition_count)) != number:
                forwarded = Outgoing(key, fetched.value, (wire.origin_header(origin),))
                output.effects[TopicPartition(self._topics.messages, home)].append(forwarded)
                self._metrics.record("forwarded")
                return False
            if self.session_count() >= self._settings.max_sessions:
                if isinstance(record, Message):
                    raise NoRoom(self._settings.max_sessions)
                return False  # There is nothing to reset or to judge.

        outcome = table.apply(self._patterns.engine_at(origin.arrival), record, origin)
        if outcome is None:
            return False
        self._metrics.step(session_id, outcome)
        self._write_events(number, outcome.events, output)
        if outcome.feedback:
            # The key lets a reader drop a repeat. Neither it nor the timestamp tells whose it is.
            key = blake2b(repr((session_id, origin)).encode(), digest_size=16).hexdigest().encode()
            verdict = Outgoing(key, orjson.dumps(outcome.feedback), timestamp=0)
            output.effects[TopicPartition(self._topics.feedback, 0)].append(verdict)
        return True

    def _write_events(self, number: int, events: Iterable[Event], output: Output) -> None:
        for event in events:
            topic = self._topics.state if isinstance(event, StateEvent) else self._topics.strategy
            outgoing = Outgoing(event.session_id.encode(), orjson.dumps(event))
            output.effects[TopicPartition(topic, number)].append(outgoing)

    def _write_rows(self, number: int, session_ids: Collection[str], output: Output) -> None:
        """Each session's row, or a tombstone if it has none."""
        table = self.partitions[number].table
        if session_ids:
            output.rows[TopicPartition(self._topics.windows, number)] += [
                Outgoing(each.encode(), table.packed(each) if each in table else None)
                for each in session_ids
            ]

    def _dead_letter(self, fetched: Fetched, refused: Refused, output: Output) -> None:
        self._metrics.dead_letter(refused.reason)
        headers = (
            ("reason", refused.reason.encode()),
            ("error", str(refused).encode()),
            ("origin", f"{fetched.topic}:{fetched.partition}:{fetched.offset}".encode()),
            ("arrival", b"%d" % fetched.timestamp),
        )
        # A record that came compressed may be too large to write out whole.
        key = fetched.key and fetched.key[:_LONGEST_DEAD_KEY]
        value = fetched.value and fetched.value[:MAX_RECORD_BYTES]
        place = TopicPartition(self._topics.dead_letters, 0)
        output.effects[place].append(Outgoing(key, value, headers))

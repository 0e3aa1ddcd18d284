"""What a worker does with each record and each tick. It reads and writes nothing itself."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b

import orjson
from aiokafka import TopicPartition

from sentiment_streams.errors import NoRoom, Refused
from sentiment_streams.kafka import wire
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import Fetched, Outgoing
from sentiment_streams.limits import MAX_RECORD_BYTES
from sentiment_streams.metrics import Metrics
from sentiment_streams.records import Event, StateEvent, TimedRecord, parse_record
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.settings import Settings
from sentiment_streams.worker.partition import Partition
from sentiment_streams.worker.progress import Progress
from sentiment_streams.worker.table import WindowTable
from sentiment_streams.worker.writer import Output

_LONGEST_DEAD_KEY = 1024


class Processor:
    def __init__(
        self, settings: Settings, table: WindowTable, patterns: Patterns, metrics: Metrics
    ) -> None:
        self._settings = settings
        self._topics = Topics(settings)
        self._table = table
        self._patterns = patterns
        self._metrics = metrics
        digest = wire.settings_digest(settings, patterns.engine_at())
        self._heartbeat = Outgoing(wire.HEARTBEAT_KEY, orjson.dumps(wire.Heartbeat(digest)))

    def handle(self, number: int, records: Sequence[Fetched], output: Output) -> None:
        partition = self._table.owned[number]
        for fetched in records:
            try:
                self._apply(partition, fetched, output)
            except Refused as refused:
                self._dead_letter(fetched, refused, output)
            if fetched.headers and wire.is_awaited(fetched):
                self._write_changes(number, output)
        self._write_changes(number, output)
        arrivals_ms = [fetched.timestamp for fetched in records]
        partition.last_arrival_ms = max(partition.last_arrival_ms, *arrivals_ms)
        partition.clock_ms = arrivals_ms[-1]
        output.arrivals_ms += arrivals_ms
        output.progress[number] = Progress(
            records[-1].offset + 1, partition.last_arrival_ms, max(1, partition.known_until)
        )

    def tick(self, watermarks_ms: Mapping[int, int], output: Output) -> None:
        """Run each partition's timer, never past a record that is still waiting to be read."""
        table = self._table
        for number, partition in table.owned.items():
            now_ms = partition.clock_ms = watermarks_ms.get(number) or partition.clock_ms
            if partition.sessions.is_due(now_ms):
                events, evicted = partition.sessions.tick(now_ms, self._patterns.engine_at(now_ms))
                self._metrics.timer(events, evicted)
                self._write_events(number, events, output)
            if partition.spoilt and now_ms and not partition.sessions.is_due(now_ms):
                table.update({each: table[each] for each in partition.spoilt if each in table})
                partition.spoilt = set()
            self._write_changes(number, output)

    def beat(self, output: Output) -> None:
        for number in self._table.owned:
            output.rows[TopicPartition(self._topics.windows, number)].append(self._heartbeat)

    def _apply(self, partition: Partition, fetched: Fetched, output: Output) -> None:
        origin, record = wire.origin_of(fetched), parse_record(fetched.value or b"", fetched.key)
        session_id = record.session_id
        if session_id not in partition.sessions:
            if (home := self._table.home_of(session_id)) != fetched.partition:
                forwarded = Outgoing(
                    session_id.encode(), fetched.value, wire.forwarding_headers(origin)
                )
                output.effects[TopicPartition(self._topics.messages, home)].append(forwarded)
                output.copied_bytes += len(fetched.value)
                self._metrics.record("forwarded")
                return
            if isinstance(record, TimedRecord) and len(self._table) >= self._settings.max_sessions:
                raise NoRoom(self._settings.max_sessions)

        engine = self._patterns.engine_at(origin.arrival)
        outcome = partition.sessions.apply(engine, record, origin, self._settings.hint_holdout)
        if outcome is None:
            return
        self._metrics.step(session_id, outcome)
        self._write_events(fetched.partition, outcome.events, output)
        if outcome.feedback:
            # The key lets a reader drop a repeat. Neither it nor the timestamp tells whose it is.
            whence = f"{session_id} {origin.partition} {origin.offset} {origin.arrival}"
            key = blake2b(whence.encode(), digest_size=16).hexdigest().encode()
            verdict = Outgoing(key, orjson.dumps(outcome.feedback), timestamp=0)
            output.effects[TopicPartition(self._topics.feedback, 0)].append(verdict)

    def _write_events(self, number: int, events: Iterable[Event], output: Output) -> None:
        for event in events:
            topic = self._topics.state if isinstance(event, StateEvent) else self._topics.strategy
            headers = wire.trace_headers(event.traceparent)
            outgoing = Outgoing(event.session_id.encode(), orjson.dumps(event), headers)
            output.effects[TopicPartition(topic, number)].append(outgoing)

    def _write_changes(self, number: int, output: Output) -> None:
        if changes := self._table.take_changes():
            output.rows[TopicPartition(self._topics.windows, number)] += changes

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
        output.copied_bytes += len(value or b"")

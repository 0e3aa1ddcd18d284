"""What a worker does with each record and each tick. It reads and writes nothing itself."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b

import orjson
from aiokafka import TopicPartition

from sentiment_streams.errors import NoRoom, Refused
from sentiment_streams.kafka import wire
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import Fetched, Outgoing
from sentiment_streams.metrics import Metrics
from sentiment_streams.records import AnyEvent, TimedRecord, parse_record
from sentiment_streams.settings import Settings
from sentiment_streams.worker.checkpoints import Checkpoint
from sentiment_streams.worker.clocks import LowWatermark
from sentiment_streams.worker.pattern_log import PatternLog
from sentiment_streams.worker.table import WindowTable
from sentiment_streams.worker.writer import Output


class Processor:
    def __init__(
        self,
        settings: Settings,
        table: WindowTable,
        pattern_log: PatternLog,
        low_watermark: LowWatermark,
        metrics: Metrics,
    ) -> None:
        self._settings = settings
        self._topics = Topics(settings)
        self._event_topics = self._topics.events
        self._table = table
        self._pattern_log = pattern_log
        self._patterns = patterns = pattern_log.patterns
        self._low_watermark = low_watermark
        self._metrics = metrics
        heartbeat = wire.own_heartbeat(settings, patterns.engine_at())
        self._heartbeat = Outgoing(wire.HEARTBEAT_KEY, orjson.dumps(heartbeat))

    def handle(self, number: int, records: Sequence[Fetched], output: Output) -> None:
        for fetched in records:
            try:
                self._apply(fetched, output)
            except Refused as refused:
                self._dead_letter(fetched, refused, output)
            if fetched.headers and wire.is_awaited(fetched):
                self._write_changes(number, output)
        self._write_changes(number, output)
        output.arrivals_ms += [fetched.timestamp for fetched in records]

    def tick(self, checkpoints: Mapping[int, Checkpoint], output: Output) -> None:
        """Run each partition's timers, never past a record that is still waiting to be read."""
        table = self._table
        for number, partition in table.owned.items():
            watermark_ms = checkpoints[number].watermark_ms if number in checkpoints else 0
            sessions = partition.sessions
            if sessions.is_due(watermark_ms):
                now_ms = self._low_watermark.timer_limit_ms(watermark_ms)
                events, evicted = sessions.tick(now_ms, self._patterns.engine_at(now_ms))
                self._metrics.timer(events, evicted)
                self._write_events(number, events, output)
            if partition.stale_rows and watermark_ms:
                live = (
                    each for each in partition.stale_rows if sessions.is_live(each, watermark_ms)
                )
                table.update({each: table[each] for each in live})
                partition.stale_rows = set()
            self._write_changes(number, output)

    def heartbeat(self, output: Output) -> None:
        for number in self._table.owned:
            output.rows[TopicPartition(self._topics.windows, number)].append(self._heartbeat)

    def checkpoint(self, number: int, reached: Checkpoint, output: Output) -> None:
        home = self._table.owned.get(number)
        output.checkpoints[number] = reached._replace(
            changelog_end=max(1, home.known_until) if home else 0,
            changelog_partitions=self._table.partition_count,
        )

    def _apply(self, fetched: Fetched, output: Output) -> None:
        value = fetched.value or b""
        origin, record = wire.origin_of(fetched), parse_record(value, fetched.key)
        session_id, partition = record.session_id, self._table.owned.get(fetched.partition)
        if partition is None or session_id not in partition.sessions:
            home = self._table.home_of(session_id)
            if partition is None or home != fetched.partition:
                forwarded = Outgoing(session_id.encode(), value, wire.forwarding_headers(origin))
                output.effects[TopicPartition(self._topics.messages, home)].append(forwarded)
                output.copied_bytes += len(value)
                self._metrics.record("forwarded")
                return
        if isinstance(record, TimedRecord) and self._has_no_room_for(session_id):
            raise NoRoom(self._settings.max_sessions)

        engine = self._patterns.engine_at(origin.arrival)
        outcome = partition.sessions.apply(engine, record, origin, self._settings.hint_holdout)
        if outcome is None:
            return
        self._metrics.step(session_id, outcome)
        self._write_events(fetched.partition, outcome.to_send(self._settings.turn_events), output)
        if outcome.feedback and origin.arrival > self._pattern_log.verdicts_erased_ms:
            # The key lets a reader drop a repeat. Neither it nor the timestamp tells whose it is.
            identity = f"{session_id} {origin.partition} {origin.offset} {origin.arrival}"
            key = blake2b(identity.encode(), digest_size=16).hexdigest().encode()
            verdict = Outgoing(key, orjson.dumps(outcome.feedback), timestamp=0)
            output.effects[TopicPartition(self._topics.feedback, 0)].append(verdict)

    def _has_no_room_for(self, session_id: str) -> bool:
        table, limit = self._table, self._settings.max_sessions
        if len(table) < limit or (session_id in table and table[session_id].revision):
            return False
        return table.session_count() >= limit

    def _write_events(self, number: int, events: Iterable[AnyEvent], output: Output) -> None:
        for event in events:
            headers = wire.trace_headers(event.traceparent)
            outgoing = Outgoing(event.session_id.encode(), orjson.dumps(event), headers)
            output.effects[TopicPartition(self._event_topics[event.kind], number)].append(outgoing)

    def _write_changes(self, number: int, output: Output) -> None:
        if changes := self._table.take_changes():
            output.rows[TopicPartition(self._topics.windows, number)] += changes

    def _dead_letter(self, fetched: Fetched, refused: Refused, output: Output) -> None:
        self._metrics.dead_letter(refused.reason)
        letter = wire.dead_letter(fetched, refused, fetched.key, fetched.value)
        output.effects[TopicPartition(self._topics.dead_letters, 0)].append(letter)
        output.copied_bytes += len(letter.value or b"")

"""Encodes what the agent produces and hands it to the writer, which sends it in a safe order."""

from collections.abc import Iterable, Sequence
from functools import cache
from hashlib import blake2b

from aiokafka import TopicPartition

from sentiment_streams.errors import Refused
from sentiment_streams.kafka import wire
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.kafka.wire import Fetched, Heartbeat, Outgoing
from sentiment_streams.metrics import Metrics
from sentiment_streams.records import AnyEvent, Feedback, encode_json
from sentiment_streams.sessions.row import Origin
from sentiment_streams.settings import Settings
from sentiment_streams.worker.writer import Writer

_place = cache(TopicPartition)
"""Every event needs one, and a look-up is quicker than making it."""


class Outbox:
    def __init__(
        self, settings: Settings, writer: Writer, metrics: Metrics, heartbeat: Heartbeat
    ) -> None:
        self._topics = Topics(settings)
        self._event_topics = self._topics.events
        self._writer = writer
        self._metrics = metrics
        self._heartbeat = Outgoing(wire.HEARTBEAT_KEY, encode_json(heartbeat))

    def events(self, number: int, events: Iterable[AnyEvent]) -> None:
        effects = self._writer.output.effects
        for event in events:
            headers = wire.trace_headers(event.traceparent) if event.traceparent else ()
            record = Outgoing(event.session_id.encode(), encode_json(event), headers)
            effects[_place(self._event_topics[event.kind], number)].append(record)

    def rows(self, number: int, changes: Sequence[Outgoing]) -> None:
        if changes:
            self._writer.output.rows[TopicPartition(self._topics.windows, number)] += changes

    def heartbeat(self, number: int) -> None:
        self.rows(number, [self._heartbeat])

    def verdict(self, session_id: str, origin: Origin, feedback: Feedback) -> None:
        # The key lets a reader drop a repeat. Neither it nor the timestamp tells whose it is.
        identity = f"{session_id} {origin.partition} {origin.offset} {origin.arrival}"
        key = blake2b(identity.encode(), digest_size=16).hexdigest().encode()
        self._add(self._topics.feedback, 0, Outgoing(key, encode_json(feedback), timestamp=0))

    def forward(self, fetched: Fetched, origin: Origin, session_id: str, home: int) -> None:
        self._metrics.record("forwarded")
        copy = Outgoing(session_id.encode(), fetched.value, wire.forwarding_headers(origin))
        self._add(self._topics.messages, home, copy)

    def dead_letter(self, fetched: Fetched, refused: Refused) -> None:
        self._metrics.dead_letter(refused.reason)
        letter = wire.dead_letter(fetched, refused, fetched.key, fetched.value)
        self._add(self._topics.dead_letters, 0, letter)

    def _add(self, topic: str, number: int, record: Outgoing) -> None:
        output = self._writer.output
        output.effects[TopicPartition(topic, number)].append(record)
        output.copied_bytes += len(record.value or b"")

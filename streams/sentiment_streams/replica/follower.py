"""A bridge's read-only copy of the window table."""

import asyncio
import logging
import time
from collections.abc import Iterable, Mapping
from operator import attrgetter

from aiokafka import AIOKafkaConsumer, TopicPartition

from sentiment_engine.snapshot import for_reading
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import NoRoom, Refused
from sentiment_streams.kafka import wire
from sentiment_streams.kafka.consumer import open_consumer
from sentiment_streams.kafka.outage import RestartNeeded
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.replica.held_events import HeldEvents
from sentiment_streams.runtime.listeners import DeadLetter, Watchers
from sentiment_streams.runtime.session_table import SessionTable
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.sessions.row import Row
from sentiment_streams.settings import Settings

_log = logging.getLogger(__name__)

SETTINGS_DIFFER = (
    "This bridge's engine settings differ from the workers', so its answers may differ from their "
    "events. Give them all the same settings and extractors, and restart them."
)
POLL_MS = 200
MOST_RECORDS = 500
"""Handled between two turns of the event loop, which also serves callers."""
FETCH_BYTES = 2**20
"""A larger fetch is no quicker, and the process keeps several times its size in memory."""
_STALE_MS = 5_000
_CLOCK_STEP_SECONDS = 5
_WORKER_GONE_MS = 5 * wire.HEARTBEAT_SECONDS * 1000


def _clock_lead_seconds() -> float:
    return time.time() - time.monotonic()


def _for_answers(row: Row) -> Row:
    """What reads and listings need. A push is answered from the whole row, as that arrives."""
    return Row(
        born=row.born,
        revision=row.revision,
        arrival=row.arrival,
        ids=row.ids,
        labels=row.labels,
        mood=row.mood,
        lapses_at=row.lapses_at,
        setbacks=row.setbacks,
        window=row.window and for_reading(row.window),
        trial=row.trial,
    )


class Replica:
    def __init__(
        self,
        settings: Settings,
        rows: SessionTable,
        patterns: Patterns,
        watchers: Watchers,
        held_events: HeldEvents,
    ) -> None:
        self._settings = settings
        self._topics = Topics(settings)
        self._rows = rows
        self._max_age_ms = patterns.engine_at().config.max_age_ms
        self._patterns = patterns
        self._watchers = watchers
        self._held_events = held_events
        self._own = wire.own_heartbeat(settings, patterns.engine_at())
        self._heartbeats: dict[int, tuple[int, wire.Heartbeat]] = {}
        self._partitions = 0
        self._read_until: dict[TopicPartition, tuple[int, int]] = {}
        """In each partition of the changelog, the next offset and the time of the record before."""
        self._goal: tuple[int, dict[TopicPartition, int]] | None = None
        self._current_at = 0
        self._clock_lead = _clock_lead_seconds()
        self.lag = 0
        self.patterns_offset = 0
        self.last_arrival: int | None = None

    @property
    def is_behind(self) -> bool:
        return now_ms() - self._current_at > _STALE_MS

    @property
    def workers_alive(self) -> bool:
        return len(self._live_workers()) == self._partitions > 0

    @property
    def settings_differ(self) -> bool:
        digest = attrgetter("uncalibrated" if self._patterns.is_calibrated else "settings")
        return any(digest(each) != digest(self._own) for each in self._live_workers())

    def evict(self) -> bool:
        """Drop some idle sessions, and say whether more may be due."""
        # Note the clock that this went by, because it may be put back before the next poll ends.
        self._clock_lead = max(self._clock_lead, _clock_lead_seconds())
        return self._rows.evict(now_ms() - self._max_age_ms)

    async def follow(self, partitions: int) -> None:
        """Read what is new in the changelog, and keep up. Raises aiokafka's errors."""
        topics = self._topics
        copied = [TopicPartition(topics.windows, number) for number in range(partitions)]
        copied.append(TopicPartition(topics.patterns, 0))
        dead_letters = TopicPartition(topics.dead_letters, 0)
        places = [*copied, dead_letters]
        if partitions != self._partitions:
            self._rows.clear()  # A rebuilt row may have a lower revision than the old one.
            self._read_until.clear()
        self._partitions, self._goal, self._current_at = partitions, None, 0
        self._patterns.clear()
        self.patterns_offset = 0
        async with open_consumer(self._settings, fetch_max_bytes=FETCH_BYTES) as consumer:
            consumer.assign(places)
            started_at, ends = now_ms(), await consumer.end_offsets(places)
            consumer.seek(dead_letters, ends.pop(dead_letters))
            await self._resume(consumer, ends)
            self._goal = started_at, ends
            next_check = 0.0
            while True:
                fetched = await consumer.poll(places, POLL_MS, MOST_RECORDS)
                for place, records in fetched.items():
                    self._take(place.topic, records)
                    if place.topic == topics.windows:
                        self._read_until[place] = records[-1].offset + 1, records[-1].timestamp
                if time.monotonic() >= next_check:
                    next_check = time.monotonic() + POLL_MS / 2000
                    await self._check_progress(consumer, copied)
                    before, self._clock_lead = self._clock_lead, _clock_lead_seconds()
                    if self._clock_lead < before - _CLOCK_STEP_SECONDS:
                        self._read_until.clear()
                        raise RestartNeeded(
                            "The clock was put back, so rows were evicted too soon."
                        )
                await asyncio.sleep(0)

    async def _resume(self, consumer: AIOKafkaConsumer, ends: Mapping[TopicPartition, int]) -> None:
        """Skip what was read before an error, unless the changelog has been recreated since."""
        since = {place: time_ms + 1 for place, (_, time_ms) in self._read_until.items()}
        for place, newer in (await consumer.offsets_for_times(since)).items():
            offset, _ = self._read_until[place]
            if offset <= (newer.offset if newer else ends[place]):
                consumer.seek(place, offset)

    def _take(self, topic: str, records: Iterable[wire.Fetched]) -> None:
        if topic == self._topics.windows:
            for record in records:
                self._take_row(record)
        elif topic == self._topics.patterns:
            for record in records:
                if record.key not in (wire.VERDICTS_ERASED_KEY, wire.SEGMENT_END_KEY):
                    self._patterns.apply(record.value or b"")
                self.patterns_offset = record.offset + 1
        else:
            for record in records:
                self._take_dead_letter(record)

    def _take_dead_letter(self, record: wire.Fetched) -> None:
        """Tell a caller who is waiting for the record that it will never count."""
        if (session_id := wire.session_of(record)) and session_id in self._watchers:
            said = {name: (value or b"").decode(errors="replace") for name, value in record.headers}
            refusal: Refused = NoRoom(self._settings.max_sessions)
            if said.get("reason") != refusal.reason:
                cause = said.get("error")
                refusal = Refused(f"A worker, perhaps of an older release, refused this: {cause}")
            self._watchers.show(session_id, DeadLetter(said.get("origin", ""), refusal))

    def _take_row(self, record: wire.Fetched) -> None:
        if record.key == wire.HEARTBEAT_KEY:
            if heartbeat := wire.read_heartbeat(record):
                differed = self.settings_differ
                self._heartbeats[record.partition] = record.timestamp, heartbeat
                if self.settings_differ and not differed:
                    _log.warning("%s", SETTINGS_DIFFER)
        elif (session_id := wire.session_of(record)) and (row := Row.read(record.value)):
            if record.partition != wire.home_partition(record.key, self._partitions):
                return  # It dates from before the changelog was resized.
            # A worker that wakes from a long pause can write old rows after its successor's.
            if row.revision and (row.born, row.revision) > self._rows.progress(session_id):
                self._rows.put(session_id, _for_answers(row))
                self.last_arrival = max(self.last_arrival or 0, row.arrival)
            self._watchers.show(session_id, row)
            self._held_events.release(session_id)

    async def _check_progress(
        self, consumer: AIOKafkaConsumer, places: Iterable[TopicPartition]
    ) -> None:
        """We are current as of a time once we have read all that the brokers held at that time."""
        positions = {place: await consumer.position(place) for place in places}
        ends: Mapping[TopicPartition, int] = {p: consumer.highwater(p) or 0 for p in positions}
        self.lag = sum(max(0, ends[place] - position) for place, position in positions.items())
        polled_at = min(consumer.last_poll_timestamp(place) or 0 for place in positions)
        if self._goal:
            time_set, goal = self._goal
            # An end that has moved back belongs to a recreated topic.
            if all(positions[p] >= (min(goal[p], ends[p]) if polled_at else goal[p]) for p in goal):
                self._current_at, self._goal = max(self._current_at, time_set), None
        if not self._goal and polled_at:
            self._goal = polled_at, dict(ends)

    def _live_workers(self) -> list[wire.Heartbeat]:
        since = now_ms() - _WORKER_GONE_MS
        return [each for heard_at, each in self._heartbeats.values() if heard_at > since]

"""The runtime of a bridge on Kafka: it writes records, and reads what the workers make of them."""

import asyncio
import dataclasses
import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Self

from aiokafka.errors import KafkaError
from prometheus_client import CollectorRegistry, Gauge

from sentiment_engine import Reading
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import KafkaSetupError, NotCountedYet, Unavailable
from sentiment_streams.kafka import wire
from sentiment_streams.kafka.library_logs import pass_on_library_warnings
from sentiment_streams.kafka.outage import Outage, RestartNeeded
from sentiment_streams.kafka.sender import NOT_ALLOWED, Sender
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.records import (
    Feedback,
    Record,
    ResetRecord,
    TimedRecord,
    encode_json,
    encode_record,
)
from sentiment_streams.replica import feedback_topic
from sentiment_streams.replica.event_reader import EventReader
from sentiment_streams.replica.follower import SETTINGS_DIFFER, Replica
from sentiment_streams.replica.held_events import HeldEvents
from sentiment_streams.runtime import Health, Runtime
from sentiment_streams.runtime.listeners import DeadLetter
from sentiment_streams.sessions.patterns import CalibrationChange, PatternChange
from sentiment_streams.sessions.row import NewerFormat, Origin, Row
from sentiment_streams.sessions.step import last_reading
from sentiment_streams.settings import Settings
from sentiment_streams.settings.engine_builder import start_engine
from sentiment_streams.tasks import cancel, wait_while

_log = logging.getLogger(__name__)

_OPENING_SECONDS = 5
"""How long opening waits for the check of the topics. After that, `health` reports a failure."""
_RETRY_SECONDS = 1
_FAULT_SECONDS = 5
_FEEDBACK_SECONDS = 30
_CONNECTING = "This bridge has not reached Kafka yet. Check that it is running."
_BEHIND = "This bridge has not caught up with the workers yet."


class KafkaRuntime(Runtime):
    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        super().__init__(settings, start_engine(settings))
        self._topics = Topics(settings)
        self._outage = Outage(settings)
        self._sender = Sender(settings)
        held_events = HeldEvents(self._rows, self._listeners)
        self._replica = Replica(settings, self._rows, self._patterns, self._watchers, held_events)
        self._events = EventReader(settings, held_events, self._listeners)
        self._partitions = 0
        self._fault: str | None = None
        self._last_fault: str | None = None
        gauge = partial(Gauge, registry=registry)
        sessions = gauge("sentiment_replica_sessions", "Live sessions in the replica.")
        sessions.set_function(self._rows.__len__)
        lag = gauge("sentiment_replica_lag", "Rows that the replica has yet to read.")
        lag.set_function(lambda: self._replica.lag)

    async def __aenter__(self) -> Self:
        pass_on_library_warnings()
        self._tasks = [asyncio.create_task(job) for job in (self._stay_connected(), self._evict())]
        await wait_while(lambda: self._problem() in (_CONNECTING, _BEHIND), _OPENING_SECONDS)
        if self._fault:
            await self.__aexit__()
            raise Unavailable(self._fault)
        return self

    async def __aexit__(self, *_: object) -> None:
        await cancel(*self._tasks)

    async def feedback(self) -> list[Feedback]:
        async with self._asking_kafka(_FEEDBACK_SECONDS):
            return await feedback_topic.read_feedback(self._settings)

    async def erase_feedback(self) -> int:
        async with self._asking_kafka(_FEEDBACK_SECONDS):
            return await feedback_topic.erase_feedback(self._settings, self._sender)

    def health(self) -> Health:
        problem, replica = self._problem(), self._replica
        problems = (problem,) if problem else ()
        warnings = (SETTINGS_DIFFER,) if replica.settings_differ else ()
        return Health(
            "kafka",
            problems,
            replica.workers_alive,
            len(self._rows),
            replica.last_arrival,
            warnings,
        )

    def _problem(self) -> str | None:
        if problem := self._fault or self._outage.problem:
            return problem
        if not self._partitions:
            return _CONNECTING
        return _BEHIND if self._replica.is_behind else None

    async def _require_ready(self) -> None:
        await wait_while(lambda: self._problem() == _BEHIND, self._timeout_seconds)
        if problem := self._problem():
            raise Unavailable(problem)

    def _with_id(self, record: TimedRecord) -> TimedRecord:
        return record if record.id else dataclasses.replace(record, id=uuid.uuid4().hex)

    async def _apply(self, record: Record, traceparent: str | None = None) -> tuple[Row, Reading]:
        key = record.session_id.encode()
        headers = ((wire.AWAITED, b""), *wire.trace_headers(traceparent))
        outgoing = wire.Outgoing(key, encode_record(record), headers)
        partition = wire.home_partition(key, self._partitions)
        cause = f"Kafka at {self._settings.kafka} did not confirm the record in time."
        try:
            with self._watchers.watch(record.session_id) as rows:
                async with asyncio.timeout(self._timeout_seconds):
                    origin = await self._sender.send_one(self._topics.messages, partition, outgoing)
                    cause = "No worker answered in time."
                    row = await self._row_after(origin, rows)
        except (KafkaError, TimeoutError):
            if isinstance(record, TimedRecord):
                raise NotCountedYet(str(record.id), cause) from None
            raise Unavailable(f"{cause} The {record.type} may still take effect.") from None
        window = self.engine.window(row.window)
        return row, last_reading(window, origin.arrival or now_ms())

    async def _row_after(self, origin: Origin, outcomes: asyncio.Queue[Row | DeadLetter]) -> Row:
        source = f"{self._topics.messages}:{origin.partition}:{origin.offset}"
        while True:
            match await outcomes.get():
                case Row() as row if row.has_seen(origin):
                    return row
                case DeadLetter() as letter if letter.source == source:
                    raise letter.refusal

    async def _reset_unseen(self, record: ResetRecord) -> None:
        key = record.session_id.encode()
        partition = wire.home_partition(key, self._partitions)
        async with self._asking_kafka(self._timeout_seconds):
            outgoing = wire.Outgoing(key, encode_record(record))
            await self._sender.send_one(self._topics.messages, partition, outgoing)

    async def _change_patterns(self, change: PatternChange) -> None:
        self._patterns.check(change)
        key, supersedes = change.name.encode(), change.name in self._patterns.latest
        await self._append_to_log(wire.Outgoing(key, encode_json(change)))
        if supersedes:
            async with self._asking_kafka(self._timeout_seconds):
                marker = wire.Outgoing(wire.SEGMENT_END_KEY, b"")
                await self._sender.send_one(self._topics.patterns, 0, marker)
        elif change.name not in self._patterns.latest:
            # Another bridge took the last place first. Compaction must not bring this one to life.
            await self._append_to_log(wire.Outgoing(key, encode_json(PatternChange(change.name))))
            self._patterns.check(change)

    async def _change_calibration(self, change: CalibrationChange) -> None:
        await self._append_to_log(wire.Outgoing(wire.CALIBRATION_KEY, encode_json(change)))

    async def _append_to_log(self, entry: wire.Outgoing) -> None:
        """Write to the patterns topic, and wait until the entry is in force."""
        async with self._asking_kafka(self._timeout_seconds):
            written = await self._sender.send_one(self._topics.patterns, 0, entry)
            await wait_while(lambda: self._replica.patterns_offset <= written.offset)
        await asyncio.sleep(wire.PATTERN_DELAY_MS / 1000)

    @asynccontextmanager
    async def _asking_kafka(self, seconds: float) -> AsyncIterator[None]:
        if problem := self._fault or self._outage.problem:
            raise Unavailable(problem)
        try:
            async with asyncio.timeout(seconds):
                yield
        except (KafkaError, TimeoutError) as error:
            raise Unavailable(f"Kafka at {self._settings.kafka} failed: {error!r}") from None

    async def _stay_connected(self) -> None:
        while True:
            try:
                await self._follow()
            except (KafkaSetupError, NewerFormat) as error:
                self._note_fault(str(error))
            except NOT_ALLOWED as error:
                self._note_fault(f"Kafka refuses this user: {error!r}")
            except (KafkaError, RestartNeeded) as error:
                _log.debug("Reconnecting after %r", error)
            except Exception as error:  # A bug. Better to say so than to serve old readings.
                self._note_fault(f"The replica failed with {type(error).__name__}.")
            await asyncio.sleep(_FAULT_SECONDS if self._fault else _RETRY_SECONDS)

    async def _follow(self) -> None:
        self._partitions = await self._outage.wait_for_topics()
        try:
            await self._sender.connect()
            self._fault = None
            async with self._events.open(self._partitions) as consumer, asyncio.TaskGroup() as jobs:
                jobs.create_task(self._events.read(consumer))
                jobs.create_task(self._replica.follow(self._partitions))
                jobs.create_task(self._outage.watch(self._partitions))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            await self._sender.close()

    def _note_fault(self, fault: str) -> None:
        if fault != self._last_fault:
            _log.error("%s", fault)
        self._fault = self._last_fault = fault

    async def _evict(self) -> None:
        while True:
            more_are_due = self._replica.evict()
            await asyncio.sleep(0 if more_are_due else _RETRY_SECONDS)

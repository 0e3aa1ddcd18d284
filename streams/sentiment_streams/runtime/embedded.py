"""The runtime that needs no broker. Rows live in memory; patterns and feedback go to files."""

import asyncio
from collections.abc import Callable
from itertools import count
from typing import Self, TypeVar

from prometheus_client import CollectorRegistry

from sentiment_engine import Message, Reading
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import Unavailable
from sentiment_streams.metrics import Metrics
from sentiment_streams.private_files import append_line, read_lines
from sentiment_streams.records import Feedback, Record, encode_json, parse_feedback
from sentiment_streams.runtime.interface import Health, Runtime
from sentiment_streams.sessions.live_sessions import LiveSessions
from sentiment_streams.sessions.patterns import CalibrationChange, PatternChange
from sentiment_streams.sessions.patterns_file import update_patterns_file
from sentiment_streams.sessions.row import Origin, Row
from sentiment_streams.settings import Settings
from sentiment_streams.settings.calibration_file import write_calibration
from sentiment_streams.settings.engine_builder import start_engine
from sentiment_streams.tasks import cancel

T = TypeVar("T")

_TICK_SECONDS = 0.1
_TIMER_FAILED = "The timer that forgets idle sessions has failed. Restart the service."


class EmbeddedRuntime(Runtime):
    def __init__(self, settings: Settings, registry: CollectorRegistry) -> None:
        self._metrics = Metrics(registry, settings)
        engine = start_engine(settings, self._metrics.extractor_failed)
        super().__init__(settings, engine)
        self._sessions = LiveSessions(self._rows, engine.config.max_age_ms)
        self._metrics.watch_sessions(self._rows.__len__)
        self._offsets = count()
        self._last_message_at: int | None = None
        self._feedback_file = settings.data_dir / "feedback.jsonl"
        self._patterns_file = settings.data_dir / "patterns.jsonl"
        self._pattern_entries: list[bytes] = []
        self._changing_patterns = asyncio.Lock()

    async def __aenter__(self) -> Self:
        await self._update_patterns()
        self._timer = asyncio.create_task(self._run_timers())
        return self

    async def __aexit__(self, *_: object) -> None:
        await cancel(self._timer)
        await asyncio.to_thread(self._metrics.close)

    async def feedback(self) -> list[Feedback]:
        return await self._on_disk(lambda: parse_feedback(read_lines(self._feedback_file)))

    async def erase_feedback(self) -> int:
        erased = len(await self.feedback())
        await self._on_disk(lambda: self._feedback_file.unlink(missing_ok=True))
        return erased

    def health(self) -> Health:
        problems = (_TIMER_FAILED,) if self._timer.done() else ()
        return Health("embedded", problems, True, len(self._rows), self._last_message_at)

    async def _require_ready(self) -> None:
        return

    async def _apply(self, record: Record, traceparent: str | None = None) -> tuple[Row, Reading]:
        arrival = now_ms()
        origin = Origin(0, next(self._offsets), arrival, traceparent)
        outcome = self._sessions.apply(self.engine, record, origin, self._settings.hint_holdout)
        assert outcome, "Only Kafka repeats records or reorders them."
        if isinstance(record, Message):
            self._last_message_at = arrival
        self._metrics.count(outcome)
        self._metrics.flush()
        self._watchers.show(record.session_id, outcome.row)
        self._listeners.tell(outcome.to_send(self._settings.turn_events))
        self._metrics.latency((now_ms() - arrival) / 1000)
        if outcome.feedback:
            line = encode_json(outcome.feedback)
            await self._on_disk(lambda: append_line(self._feedback_file, line))
        return outcome.row, outcome.reading

    async def _change_patterns(self, change: PatternChange) -> None:
        async with self._changing_patterns:
            await self._update_patterns()  # Another process may share the folder.
            self._patterns.check(change)
            await self._update_patterns(encode_json(change))

    async def _change_calibration(self, change: CalibrationChange) -> None:
        """It is kept in the file that start-up reads, so that a person can still edit that."""
        path = self._settings.calibration_file
        async with self._changing_patterns:
            await self._on_disk(lambda: write_calibration(path, change.calibration))
            self._patterns.apply(encode_json(change))

    async def _update_patterns(self, *new: bytes) -> None:
        entries = await self._on_disk(lambda: update_patterns_file(self._patterns_file, *new))
        known, self._pattern_entries = self._pattern_entries, entries
        if entries[: len(known)] != known:
            self._patterns.replace(entries)
        else:
            for entry in entries[len(known) :]:
                self._patterns.apply(entry)

    async def _run_timers(self) -> None:
        while True:
            events, evicted = self._sessions.tick(now_ms(), self.engine)
            self._metrics.timer(events, evicted)
            self._listeners.tell(events)
            await asyncio.sleep(0 if self._sessions.is_due(now_ms()) else _TICK_SECONDS)

    async def _on_disk(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.to_thread(work)
        except OSError as error:
            place = error.filename or self._settings.data_dir
            raise Unavailable(f"Cannot use {place}: {error.strerror}.") from None

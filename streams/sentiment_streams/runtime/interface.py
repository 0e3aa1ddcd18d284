"""What a bridge may ask of its sessions, and the part of each answer that needs no broker."""

import asyncio
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from sentiment_engine import Engine, Reading, StrategyMood
from sentiment_engine.repeats import digest
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import NoRoom, NotCountedYet, Refused
from sentiment_streams.records import (
    Alert,
    AnyEvent,
    Calibration,
    EventKind,
    Feedback,
    FeedbackRecord,
    Pattern,
    Record,
    ResetRecord,
    TimedRecord,
    parse_traceparent,
)
from sentiment_streams.runtime.listeners import DeadLetter, Listener, Listeners, Notice, Watchers
from sentiment_streams.runtime.session_table import SessionTable
from sentiment_streams.sessions.announcing import alerts_raised_by
from sentiment_streams.sessions.holdout import withhold
from sentiment_streams.sessions.patterns import CalibrationChange, PatternChange, Patterns
from sentiment_streams.sessions.row import Row
from sentiment_streams.settings import Settings


@dataclass(frozen=True, slots=True)
class Health:
    runtime: str
    """`embedded` or `kafka`."""
    problems: tuple[str, ...]
    """Why readings cannot be served now, each with its fix. Empty when ready."""
    workers_alive: bool
    sessions: int
    last_message_at: int | None
    warnings: tuple[str, ...] = ()
    """What is wrong without stopping the service, each with its fix."""


class Runtime(AbstractAsyncContextManager["Runtime"]):
    """Call every method on the event loop that opened the runtime."""

    def __init__(self, settings: Settings, engine: Engine) -> None:
        self._settings = settings
        self._timeout_seconds = settings.reply_timeout_ms / 1000
        self._rows = SessionTable()
        self._patterns = Patterns(engine, settings.engine)
        self._listeners = Listeners()
        self._watchers = Watchers()

    @property
    def engine(self) -> Engine:
        """The engine as configured now, with the registered patterns and the latest calibration."""
        return self._patterns.engine_at()

    async def push(self, record: TimedRecord, traceparent: str | None = None) -> Reading:
        """Count a message or an action, and answer as of it."""
        reading, _ = await self.push_with_alerts(record, traceparent)
        return reading

    async def push_with_alerts(
        self, record: TimedRecord, traceparent: str | None = None
    ) -> tuple[Reading, list[Alert]]:
        """Also give the alerts that this very record raised, even if this push is its retry."""
        await self._require_ready()
        if record.session_id not in self._rows and len(self._rows) >= self._settings.max_sessions:
            raise NoRoom(self._settings.max_sessions)
        record = self._with_id(record)
        row, reading = await self._apply(record, parse_traceparent(traceparent))
        return withhold(reading, row.trial), alerts_raised_by(record.session_id, row, record.id)

    async def read(self, session_id: str, after: str | None = None) -> Reading:
        """Answer as of now, first waiting for the message whose id is `after`."""
        await self._require_ready()
        if after:
            await self._wait_for_message(session_id, after)
        row = self._rows.get(session_id)
        reading = self.engine.window(row.window if row else None).read(now_ms())
        return withhold(reading, row.trial if row else None)

    async def reset(self, session_id: str) -> None:
        await self._require_ready()
        if session_id in self._rows:
            await self._apply(ResetRecord(session_id))
        else:
            await self._reset_unseen(ResetRecord(session_id))

    async def give_feedback(self, record: FeedbackRecord) -> Reading:
        """Keep a verdict on the current reading, and answer with any correction applied."""
        if not (await self.read(record.session_id)).state.window_size:
            raise Refused("This session has no reading to judge: it holds no recent message.")
        await self._apply(record)
        return await self.read(record.session_id)

    async def register_pattern(self, pattern: Pattern) -> None:
        """Add or replace a pattern extractor, for the messages pushed after this returns."""
        await self._require_ready()
        await self._change_patterns(PatternChange(pattern.name, pattern))

    async def remove_pattern(self, name: str) -> None:
        await self._require_ready()
        await self._change_patterns(PatternChange(name))

    async def calibrate(self, calibration: Calibration) -> None:
        """Replace the fitted weights and thresholds, for the messages pushed after this returns."""
        await self._require_ready()
        self._patterns.calibrated(calibration)
        await self._change_calibration(CalibrationChange(calibration))

    def patterns(self) -> list[Pattern]:
        return list(self._patterns.latest.values())

    async def sessions(
        self,
        limit: int,
        labels: Mapping[str, str] | None = None,
        mood: StrategyMood | None = None,
        min_setbacks: int = 0,
    ) -> list[str]:
        """Ids of the live sessions that pass all these filters, the latest first."""
        return await self._rows.latest(limit, labels or {}, mood, min_setbacks)

    def labels(self, session_id: str) -> dict[str, str]:
        """The labels of the session's latest message that had any."""
        row = self._rows.get(session_id)
        return row.labels if row else {}

    def listen(
        self,
        listener: Callable[[AnyEvent], None],
        kinds: Collection[EventKind] = ("state", "strategy"),
    ) -> Callable[[], None]:
        """Call `listener`, which must not block, with each such event. Returns how to stop."""

        def pass_on(notice: Notice) -> None:
            if notice.kind in kinds and (event := notice.event()):
                listener(event)

        return self.listen_for_notices(pass_on)

    def listen_for_notices(self, listener: Listener) -> Callable[[], None]:
        """The same for events of every kind, which are parsed only if the listener asks."""
        return self._listeners.add(listener)

    @abstractmethod
    async def feedback(self) -> list[Feedback]: ...

    @abstractmethod
    async def erase_feedback(self) -> int:
        """Erase every kept verdict, and say how many there were."""

    @abstractmethod
    def health(self) -> Health: ...

    @abstractmethod
    async def _apply(self, record: Record, traceparent: str | None = None) -> tuple[Row, Reading]:
        """Have a record counted, and give the row and the reading as of it."""

    @abstractmethod
    async def _change_patterns(self, change: PatternChange) -> None: ...

    @abstractmethod
    async def _change_calibration(self, change: CalibrationChange) -> None: ...

    @abstractmethod
    async def _require_ready(self) -> None:
        """Raise `Unavailable` unless the table and the patterns are up to date."""

    def _with_id(self, record: TimedRecord) -> TimedRecord:
        """The record as it will be sent. Only on Kafka does it need an id of its own."""
        return record

    async def _reset_unseen(self, record: ResetRecord) -> None:
        """Reset a session that has no row here. Only on Kafka can its messages be on their way."""

    async def _wait_for_message(self, session_id: str, message_id: str) -> None:
        row: Row | DeadLetter | None = self._rows.get(session_id)
        try:
            with self._watchers.watch(session_id) as rows:
                async with asyncio.timeout(self._timeout_seconds):
                    while not (isinstance(row, Row) and digest(message_id) in row.ids):
                        row = await rows.get()
        except TimeoutError:
            raise NotCountedYet(message_id, "That message was not counted in time.") from None

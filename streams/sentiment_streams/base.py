"""The half of a runtime that is the same in process and on Kafka."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable

from sentiment_engine import Engine, Message, Reading
from sentiment_streams.errors import NotCountedYet
from sentiment_streams.live import Listeners, Watchers, no_room, read_now, require_reading
from sentiment_streams.records import Event, FeedbackRecord, Pattern, Record, ResetRecord
from sentiment_streams.sessions.patterns import PatternChange, Patterns
from sentiment_streams.sessions.step import digest
from sentiment_streams.sessions.table import Table
from sentiment_streams.settings import Settings

_MOST_UNPACKED = 1_000


class BaseRuntime(ABC):
    """See `Runtime` for what each public method promises."""

    def __init__(self, settings: Settings, engine: Engine) -> None:
        self._settings = settings
        self._timeout = settings.reply_timeout_ms / 1000
        self._table = Table(engine.config.max_age_ms, _MOST_UNPACKED)
        self._patterns = Patterns(engine)
        self._listeners = Listeners()
        self._watchers = Watchers()

    @abstractmethod
    async def _apply(self, record: Record) -> Reading:
        """Have a record counted, and answer as of it."""

    @abstractmethod
    async def _change_patterns(self, change: PatternChange) -> None: ...

    @abstractmethod
    async def _require_ready(self) -> None:
        """Raise `Unavailable` unless the table and the patterns are up to date."""

    @property
    def engine(self) -> Engine:
        return self._patterns.engine_at()

    async def push(self, record: Message) -> Reading:
        await self._require_ready()
        if record.session_id not in self._table and len(self._table) >= self._settings.max_sessions:
            raise no_room(self._settings)
        return await self._apply(record)

    async def read(self, session_id: str, after: str | None = None) -> Reading:
        await self._require_ready()
        row = self._table.get(session_id)
        if after:
            try:
                with self._watchers.watch(session_id) as rows:
                    async with asyncio.timeout(self._timeout):
                        while row is None or digest(after) not in row.ids:
                            row = await rows.get()
            except TimeoutError:
                raise NotCountedYet(after, "That message was not counted in time.") from None
            row = self._table.get(session_id)
        return read_now(self.engine, row)

    async def reset(self, session_id: str) -> None:
        await self._require_ready()
        # With no room there is no row to make, and so nothing to wait for.
        if session_id in self._table or len(self._table) < self._settings.max_sessions:
            await self._apply(ResetRecord(session_id))

    async def give_feedback(self, record: FeedbackRecord) -> Reading:
        require_reading(await self.read(record.session_id))
        await self._apply(record)
        return await self.read(record.session_id)

    async def register_pattern(self, pattern: Pattern) -> None:
        await self._require_ready()
        await self._change_patterns(PatternChange(pattern.name, pattern))

    async def remove_pattern(self, name: str) -> None:
        await self._require_ready()
        await self._change_patterns(PatternChange(name))

    def patterns(self) -> list[Pattern]:
        return list(self._patterns.latest.values())

    def recent_sessions(self, limit: int) -> list[str]:
        return self._table.recent(limit)

    def listen(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        return self._listeners.add(listener)

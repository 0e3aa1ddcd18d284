"""The one interface through which the bridge sees sessions, in process or on Kafka."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from prometheus_client import CollectorRegistry

from sentiment_engine import Engine, Message, Reading
from sentiment_streams.errors import NotCountedYet as NotCountedYet
from sentiment_streams.errors import Refused as Refused
from sentiment_streams.errors import Unavailable as Unavailable
from sentiment_streams.records import Event, Feedback, FeedbackRecord, Pattern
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


class Runtime(Protocol):
    """Call every method on the event loop that opened the runtime."""

    @property
    def engine(self) -> Engine:
        """The engine as configured now, registered patterns included."""

    async def push(self, record: Message) -> Reading:
        """Count a message, and answer as of that message."""

    async def read(self, session_id: str, after: str | None = None) -> Reading:
        """Answer as of now, first waiting for the message whose id is `after`."""

    async def reset(self, session_id: str) -> None: ...

    async def give_feedback(self, record: FeedbackRecord) -> Reading:
        """Keep a verdict on the current reading, and answer with any correction applied."""

    async def feedback(self) -> list[Feedback]: ...

    async def erase_feedback(self) -> int:
        """Erase every kept verdict, and say how many there were."""

    async def register_pattern(self, pattern: Pattern) -> None:
        """Add or replace a pattern extractor, for the messages pushed after this returns."""

    async def remove_pattern(self, name: str) -> None: ...

    def patterns(self) -> list[Pattern]: ...

    def recent_sessions(self, limit: int) -> list[str]:
        """Ids of live sessions, most recently written first."""

    def listen(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        """Call `listener`, which must not block, with each event. Returns how to stop."""

    def health(self) -> Health: ...


@asynccontextmanager
async def open_runtime(settings: Settings, registry: CollectorRegistry) -> AsyncIterator[Runtime]:
    """Run on Kafka if a broker is configured, and in this process otherwise."""
    runtime: AbstractAsyncContextManager[Runtime]
    if settings.kafka:
        from sentiment_streams.replica.kafka_runtime import KafkaRuntime

        runtime = KafkaRuntime(settings, registry)
    else:
        from sentiment_streams.runtime.embedded import EmbeddedRuntime

        runtime = EmbeddedRuntime(settings, registry)
    async with runtime as opened:
        yield opened

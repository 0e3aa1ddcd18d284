"""What the HTTP routes and the MCP server share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass

from prometheus_client import CollectorRegistry

from mcp_sentiment.core.client_sessions import HookedSessions
from mcp_sentiment.http.events import EventStreams
from mcp_sentiment.mcp.subscriptions import Subscriptions
from mcp_sentiment.memory.emotion_fields import MemoryFields, memory_fields
from mcp_sentiment.memory.rest_client import MemoryService
from sentiment_engine import DEFAULT_SESSION, explain
from sentiment_streams.metrics import BridgeMetrics, new_registry
from sentiment_streams.opening import open_runtime
from sentiment_streams.records import Event, StateEvent
from sentiment_streams.runtime import Runtime
from sentiment_streams.settings import Settings

_PATTERN_CHECK_SECONDS = 1
_NO_WORKER = "No worker has been seen yet. Start one with `sentiment worker`."


@dataclass(slots=True)
class Explanation:
    session_id: str
    text: str


class Bridge:
    def __init__(
        self,
        settings: Settings,
        runtime: Runtime,
        registry: CollectorRegistry,
        memory: MemoryService | None,
    ) -> None:
        self.settings = settings
        self.runtime = runtime
        self.registry = registry
        self.memory = memory
        self.hooked = HookedSessions()
        self.subscriptions = Subscriptions()
        self.event_streams = EventStreams()
        self.metrics = BridgeMetrics(registry)
        self.metrics.watch_subscriptions("mcp", self.subscriptions.__len__)
        self.metrics.watch_subscriptions("sse", self.event_streams.__len__)
        self.metrics.watch_ready(lambda: not self.problems())
        self._announced_patterns = runtime.patterns()
        self._has_seen_workers = False

    def problems(self) -> tuple[str, ...]:
        """Why callers should not be sent here. Reads go on when a worker is lost later."""
        health = self.runtime.health()
        self._has_seen_workers |= health.workers_alive
        return health.problems or (() if self._has_seen_workers else (_NO_WORKER,))

    def default_session(self, client: str | None) -> str:
        """The session of an MCP call that names none."""
        if client is None:
            return DEFAULT_SESSION
        # Until its hook has run, a client gets an empty session: `main` is somebody else's.
        return self.hooked.session_of(client) or client

    async def session_to_explain(self, client: str | None) -> str:
        """As `default_session`, but a hook that sends no header beats an empty `main`."""
        hooked = self.hooked.session_of(None) if client is None else None
        if hooked and not (await self.runtime.read(DEFAULT_SESSION)).state.window_size:
            return hooked
        return self.default_session(client)

    async def explain(self, session_id: str) -> Explanation:
        return Explanation(session_id, explain(await self.runtime.read(session_id)))

    async def memory_fields(self, session_id: str) -> MemoryFields:
        state = (await self.runtime.read(session_id)).state
        least_confidence = self.runtime.engine.thresholds["confidence"]["enter"]
        return memory_fields(session_id, state, least_confidence)

    def announce(self, event: Event) -> None:
        kind = "state" if isinstance(event, StateEvent) else "strategy"
        self.subscriptions.announce(kind, event.session_id)
        self.event_streams.announce(kind, event.session_id, event)

    def announce_changed_patterns(self) -> None:
        patterns = self.runtime.patterns()
        if patterns != self._announced_patterns:
            self._announced_patterns = patterns
            self.subscriptions.announce("config", None)
            self.event_streams.announce("config", None, {"patterns": [p.name for p in patterns]})

    async def watch_patterns(self) -> None:
        """Notice the patterns that are registered through another bridge."""
        while True:
            await asyncio.sleep(_PATTERN_CHECK_SECONDS)
            self.announce_changed_patterns()


@asynccontextmanager
async def open_bridge(settings: Settings) -> AsyncIterator[Bridge]:
    registry = new_registry()
    async with AsyncExitStack() as stack:
        runtime = await stack.enter_async_context(open_runtime(settings, registry))
        memory = None
        if settings.memory_url:
            service = MemoryService(settings.memory_url, settings.memory_api_key)
            memory = await stack.enter_async_context(aclosing(service))
        bridge = Bridge(settings, runtime, registry, memory)
        stack.callback(runtime.listen(bridge.announce))
        stack.callback(asyncio.create_task(bridge.watch_patterns()).cancel)
        yield bridge

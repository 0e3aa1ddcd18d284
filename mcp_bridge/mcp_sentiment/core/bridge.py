"""A runtime, and what the HTTP routes, the hooks and the MCP server share beside it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Literal

from mcp_sentiment.core.chats import Chats
from mcp_sentiment.core.metrics import BridgeMetrics
from sentiment_streams.metrics import new_registry
from sentiment_streams.opening import open_runtime
from sentiment_streams.records import EventKind
from sentiment_streams.runtime import Runtime
from sentiment_streams.runtime.listeners import Notice
from sentiment_streams.settings import Settings

_PATTERN_CHECK_SECONDS = 1
_NO_WORKER = "No worker has been seen yet. Start one with `sentiment worker`."


@dataclass
class ConfigEvent:
    """The names of the pattern extractors, which have just changed."""

    patterns: list[str]


Kind = Literal[EventKind, "config"]
Listener = Callable[[Kind, Notice | ConfigEvent], None]


class Bridge:
    def __init__(
        self, settings: Settings, runtime: Runtime, metrics: BridgeMetrics, tasks: asyncio.TaskGroup
    ) -> None:
        self.settings = settings
        self.runtime = runtime
        self.metrics = metrics
        self.tasks = tasks
        """For work that outlives its request. It is finished before the runtime closes."""
        self.chats = Chats(runtime.engine.config.max_age_ms)
        self.listeners: list[Listener] = []
        self._announced_patterns = runtime.patterns()
        self._has_seen_workers = False

    def problems(self) -> tuple[str, ...]:
        """Why callers should not be sent here. Reads go on when a worker is lost later."""
        health = self.runtime.health()
        self._has_seen_workers |= health.workers_alive
        return health.problems or (() if self._has_seen_workers else (_NO_WORKER,))

    def announce(self, notice: Notice) -> None:
        for listener in self.listeners:
            listener(notice.kind, notice)

    def announce_changed_patterns(self) -> None:
        patterns = self.runtime.patterns()
        if patterns != self._announced_patterns:
            self._announced_patterns = patterns
            for listener in self.listeners:
                listener("config", ConfigEvent([pattern.name for pattern in patterns]))

    async def watch_patterns(self) -> None:
        """Notice the patterns that are registered through another bridge."""
        while True:
            await asyncio.sleep(_PATTERN_CHECK_SECONDS)
            self.announce_changed_patterns()


@asynccontextmanager
async def open_bridge(settings: Settings) -> AsyncIterator[Bridge]:
    metrics = BridgeMetrics(new_registry(settings.metrics_socket))
    async with open_runtime(settings, metrics.registry) as runtime, asyncio.TaskGroup() as tasks:
        bridge = Bridge(settings, runtime, metrics, tasks)
        runtime.listen_for_notices(bridge.announce)
        watching = tasks.create_task(bridge.watch_patterns())
        yield bridge
        watching.cancel()

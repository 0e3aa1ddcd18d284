"""Runs one worker: puts its parts together, watches them, and stops them."""

import asyncio
import gc
import logging
import time
from contextlib import AsyncExitStack, ExitStack

from aiokafka.errors import KafkaError

from sentiment_streams.kafka.errors import KafkaSetupError
from sentiment_streams.kafka.outage import Outage, StartAfresh, silence_libraries
from sentiment_streams.kafka.reader import open_reader
from sentiment_streams.kafka.sender import NOT_ALLOWED, Sender
from sentiment_streams.metrics import Metrics, new_registry
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.settings import Settings
from sentiment_streams.settings.engine_builder import start_engine
from sentiment_streams.tasks import best_effort, cancel
from sentiment_streams.worker.agent import Agent
from sentiment_streams.worker.faust_app import WorkerApp
from sentiment_streams.worker.probes import serve_probes

_log = logging.getLogger(__name__)

_STOP_SECONDS = 8
_STALL_SECONDS = 45
_OBJECTS_PER_COLLECTION = 20_000


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._registry = new_registry()
        self._metrics = Metrics(self._registry, settings)
        self._patterns = Patterns(start_engine(settings, self._metrics.extractor_failed))
        self._outage = Outage(settings)
        self._agent: Agent | None = None

    def problem(self) -> str | None:
        if self._outage.problem or self._agent is None:
            return self._outage.problem or f"Connecting to Kafka at {self._settings.kafka}."
        return None if self._agent.is_ready else "Recovering the window table."

    async def run(self) -> None:
        """Work until cancelled. Whatever is raised, nothing past the last good row is committed."""
        settings = self._settings
        silence_libraries()
        with ExitStack() as stack:
            if settings.metrics_port is not None:
                address = settings.host, settings.metrics_port
                stack.enter_context(serve_probes(*address, self._registry, self.problem))
            partitions = await self._outage.wait_for_topics()
            try:
                await self._work(partitions)
            except NOT_ALLOWED as error:
                raise KafkaSetupError(f"Kafka refuses this user: {error!r}") from None
            except (KafkaError, StartAfresh, TimeoutError) as error:
                await self._outage.wait_for_topics()
                raise StartAfresh(str(error) or type(error).__name__) from None

    async def _work(self, partitions: int) -> None:
        settings, sender = self._settings, Sender(self._settings)
        async with open_reader(settings) as reader, AsyncExitStack() as stack:
            stack.push_async_callback(sender.close)
            await sender.connect()
            agent = Agent(settings, partitions, self._patterns, self._metrics, reader, sender)
            self._agent, app = agent, WorkerApp(settings, agent)
            self._metrics.watch_sessions(agent.processor.session_count)
            self._metrics.watch_lag(app.lag)
            # A fetch makes thousands of objects, nearly all freed without the collector's help.
            gc.freeze()
            gc.set_threshold(_OBJECTS_PER_COLLECTION)
            tasks = [
                asyncio.create_task(agent.writer.run()),
                asyncio.create_task(self._outage.watch(partitions)),
                asyncio.create_task(self._run_app(app, agent)),
            ]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
            finally:
                agent.pause()
                await best_effort(app.stop(), _STOP_SECONDS)
                await cancel(*tasks)

    async def _run_app(self, app: WorkerApp, agent: Agent) -> None:
        starting = asyncio.create_task(app.start())
        progress, progressed_at = None, time.monotonic()
        try:
            while True:
                await asyncio.sleep(0.1)
                if starting.done():
                    starting.result()
                if failure := app.failure or app.crash_reason:
                    raise failure
                now = [partition.known_until for partition in agent.processor.partitions.values()]
                if agent.is_ready or self._outage.problem or now != progress:
                    progress, progressed_at = now, time.monotonic()
                elif time.monotonic() - progressed_at > _STALL_SECONDS:
                    raise StartAfresh("Recovery has stalled.")
        finally:
            starting.cancel()

"""Runs one worker: puts its parts together, watches them, and stops them."""

import asyncio
import gc
import logging
import signal
import time
from collections.abc import Coroutine
from contextlib import AsyncExitStack, ExitStack
from typing import Any, NoReturn

import uvloop
from aiokafka.errors import KafkaError

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.library_logs import pass_on_library_warnings
from sentiment_streams.kafka.outage import Outage, RestartNeeded
from sentiment_streams.kafka.reader import open_reader
from sentiment_streams.kafka.sender import NOT_ALLOWED, Sender
from sentiment_streams.kafka.source_topics import refuse_own_topics
from sentiment_streams.metrics import Metrics, new_registry
from sentiment_streams.metrics.sharing import share_metrics
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.settings import Settings
from sentiment_streams.settings.engine_builder import start_engine
from sentiment_streams.tasks import best_effort, cancel
from sentiment_streams.worker.agent import WorkerApp
from sentiment_streams.worker.probes import serve_probes
from sentiment_streams.worker.sources import SourceGauges, SourceReader

_log = logging.getLogger(__name__)

_STOP_SECONDS = 8
_STALL_SECONDS = 45
_CHECK_SECONDS = 0.1
_WRITES_STALLED = "Kafka is not confirming this worker's writes. They are being retried."
_OBJECTS_PER_COLLECTION = 100_000


class Worker:
    def __init__(self, settings: Settings) -> None:
        refuse_own_topics(settings)
        self._settings = settings
        self._registry = new_registry()
        self._metrics = Metrics(self._registry, settings)
        self._source_gauges = SourceGauges(self._registry)
        engine = start_engine(settings, self._metrics.extractor_failed)
        self._patterns = Patterns(engine, settings.engine)
        self._outage = Outage(settings)
        self._app: WorkerApp | None = None

    def problem(self) -> str | None:
        if self._outage.problem or self._app is None:
            return self._outage.problem or f"Connecting to Kafka at {self._settings.kafka}."
        if self._app.writer.is_stalled:
            return _WRITES_STALLED
        return None if self._app.feed.is_ready else "Recovering the window table."

    def run_until_signalled(self) -> None:
        """Whatever is raised, nothing past the last good row has been committed."""
        settings = self._settings
        pass_on_library_warnings()
        # A fetch makes thousands of objects, nearly all freed without the collector's help.
        gc.freeze()
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        with ExitStack() as stack:
            stack.callback(self._metrics.close)
            if settings.metrics_port is not None:
                address = settings.host, settings.metrics_port
                stack.enter_context(serve_probes(*address, self._registry, self.problem))
            if settings.metrics_socket:
                stack.enter_context(share_metrics(self._registry, settings.metrics_socket))
            while cause := _on_a_new_loop(self._run_app()):
                _log.warning("Restarting: %s", cause)

    async def _run_app(self) -> str:
        """Run one Faust app, and say why another must take its place."""
        partitions = await self._outage.wait_for_topics()
        try:
            await self._work(partitions)
        except NOT_ALLOWED as error:
            raise KafkaSetupError(f"Kafka refuses this user: {error!r}") from None
        except (KafkaError, RestartNeeded, TimeoutError) as error:
            return str(error) or type(error).__name__

    async def _work(self, partitions: int) -> NoReturn:
        settings, sender = self._settings, Sender(self._settings)
        async with open_reader(settings) as reader, AsyncExitStack() as stack:
            stack.push_async_callback(sender.close)
            await sender.connect()
            app = WorkerApp(settings, partitions, self._patterns, self._metrics, reader, sender)
            self._app = app
            self._metrics.watch_sessions(app.windows.session_count)
            self._metrics.watch_lag(app.lag)
            shared = partitions, app.broker_clock, app.lag, self._metrics, self._source_gauges
            sources = [SourceReader(settings, source, *shared) for source in settings.sources]
            jobs = (
                *(source.run() for source in sources),
                app.writer.run(),
                app.pattern_log.read_ahead(),
                app.broker_clock.run(settings),
                app.low_watermark.run(settings, lambda: self._outage.message_partitions),
                self._outage.watch(partitions),
                self._watch(app),
            )
            # No task group, because the writer must go on while Faust stops.
            tasks = [asyncio.create_task(job) for job in jobs]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                raise done.pop().exception() or RestartNeeded("Faust has stopped.")
            finally:
                await asyncio.gather(*(best_effort(source.finish()) for source in sources))
                app.feed.pause()
                await best_effort(app.stop(), _STOP_SECONDS)
                await cancel(*tasks)
                self._metrics.timer((), app.windows)

    async def _watch(self, app: WorkerApp) -> None:
        starting = asyncio.create_task(app.start())
        progress, progressed_at = None, time.monotonic()
        was_stalled = False
        try:
            while True:
                await asyncio.sleep(_CHECK_SECONDS)
                if starting.done():
                    starting.result()
                if failure := app.failure or app.crash_reason:
                    raise failure
                if app.writer.is_stalled and not (was_stalled or self._outage.problem):
                    _log.warning("%s", _WRITES_STALLED)
                was_stalled = app.writer.is_stalled
                now = [partition.known_until for partition in app.windows.owned.values()]
                if app.feed.is_ready or self._outage.problem or now != progress:
                    progress, progressed_at = now, time.monotonic()
                elif time.monotonic() - progressed_at > _STALL_SECONDS:
                    raise RestartNeeded("Recovery has stalled.")
        finally:
            starting.cancel()


def _on_a_new_loop(run: Coroutine[Any, Any, str]) -> str | None:
    """`None` after a signal. `asyncio.run` would wait for tasks of Faust's that never end."""
    loop = uvloop.new_event_loop()
    task = loop.create_task(run)
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, task.cancel)
    try:
        return loop.run_until_complete(task)
    except asyncio.CancelledError:
        return None
    finally:
        loop.run_until_complete(best_effort(cancel(*asyncio.all_tasks(loop))))
        loop.close()

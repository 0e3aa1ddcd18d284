"""What the two runtimes and the worker share: a clock, a running engine, and their bookkeeping."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from sentiment_engine import Engine, Reading
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import Refused
from sentiment_streams.metrics import Metrics
from sentiment_streams.records import Event, Feedback, decode_json, parse
from sentiment_streams.sessions.row import Row
from sentiment_streams.sessions.step import Outcome
from sentiment_streams.settings import Settings
from sentiment_streams.settings.engine_builder import build_engine

_log = logging.getLogger(__name__)


def start_engine(settings: Settings, metrics: Metrics | None = None) -> Engine:
    """An engine for a service, which counts an extractor's every failure and logs the first."""
    logged: set[str] = set()

    def on_error(name: str, error: Exception) -> None:
        if metrics:
            metrics.extractor_failed(name)
        if name not in logged:
            logged.add(name)
            # Only the type, since an exception's text may quote the message.
            _log.warning("The extractor %r raised %s and is left out.", name, type(error).__name__)

    engine = build_engine(settings, on_error)
    engine.prepare()
    return engine


def read_now(engine: Engine, row: Row | None) -> Reading:
    return engine.window(row.window if row else None).read(now_ms())


def require_reading(reading: Reading) -> None:
    if not reading.state.window_size:
        raise Refused("This session has no reading to judge: it holds no recent message.")


def no_room(settings: Settings) -> Refused:
    return Refused(
        f"The limit of {settings.max_sessions:,} live sessions is reached. "
        "Idle ones expire by themselves; max_sessions raises the limit.",
        "too_many_sessions",
    )


def count_outcome(metrics: Metrics, session_id: str, outcome: Outcome) -> None:
    metrics.step(session_id, outcome)


def count_events(metrics: Metrics, events: Iterable[Event], forgotten: Iterable[str]) -> None:
    metrics.timer(events, forgotten)


def parse_feedback(entries: Iterable[bytes]) -> list[Feedback]:
    verdicts = []
    for entry in entries:
        try:
            verdicts.append(parse(Feedback, decode_json(entry)))
        except Refused as refused:
            _log.warning("A stored verdict is left out: %s", refused)
    return verdicts


async def cancel(*tasks: asyncio.Task[None]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def best_effort(closing: Coroutine[Any, Any, Any], seconds: float = 1) -> None:
    """Give a clean-up some time, whatever comes of it. With the broker away it may never end."""
    task = asyncio.create_task(closing)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    await asyncio.wait([task], timeout=seconds)
    task.cancel()


async def first_failure(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run endless jobs side by side, and raise the error of the first that fails."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.gather(*tasks)
    finally:
        await cancel(*tasks)


class Listeners:
    def __init__(self) -> None:
        self._listeners: tuple[Callable[[Event], None], ...] = ()

    def __bool__(self) -> bool:
        return bool(self._listeners)

    def add(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        def remove() -> None:
            self._listeners = tuple(each for each in self._listeners if each is not listener)

        self._listeners += (listener,)
        return remove

    def tell(self, events: Iterable[Event]) -> None:
        for event in events:
            for listener in self._listeners:
                try:
                    listener(event)
                except Exception:  # One listener's fault must not cost the others their event.
                    _log.exception("An event listener failed.")


class Watchers:
    """Lets a caller see every row that a session passes through, from the moment it asks."""

    def __init__(self) -> None:
        self._queues: dict[str, list[asyncio.Queue[Row]]] = {}

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._queues

    @contextmanager
    def watch(self, session_id: str) -> Iterator[asyncio.Queue[Row]]:
        queue: asyncio.Queue[Row] = asyncio.Queue()
        self._queues.setdefault(session_id, []).append(queue)
        try:
            yield queue
        finally:
            self._queues[session_id].remove(queue)
            if not self._queues[session_id]:
                del self._queues[session_id]

    def show(self, session_id: str, row: Row) -> None:
        for queue in self._queues.get(session_id, ()):
            queue.put_nowait(row)

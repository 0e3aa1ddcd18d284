"""Analyzes a whole conversation on the event loop, in time slices so that other callers go on."""

import asyncio
import time
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from mcp_sentiment.core.inputs import parse_push, refuse_misspelt
from sentiment_engine import Engine, Message, State
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import Refused
from sentiment_streams.records import ActionRecord, TimedRecord
from sentiment_streams.records.retries import Retries
from sentiment_streams.records.stray_times import LOOK_AHEAD, believable_time

T = TypeVar("T")
Job = Generator[None, None, T]
"""Yields wherever it may be paused, and returns its result."""

_SLICE_SECONDS = 0.001
_LONG_SLICE_SECONDS = 0.01


class TimeSlices:
    def __init__(self) -> None:
        self._lock = asyncio.Lock()  # Without it, jobs would use up each other's pauses.

    async def run(self, job: Job[T]) -> T:
        while True:
            async with self._lock:
                started = time.perf_counter()
                try:
                    while (used_seconds := time.perf_counter() - started) < _SLICE_SECONDS:
                        next(job)
                except StopIteration as end:
                    result: T = end.value
                    return result
                # A request needs many loop iterations, so a slow step earns as long a pause.
                await asyncio.sleep(used_seconds if used_seconds > _LONG_SLICE_SECONDS else 0)


def analyze(engine: Engine, conversation: Sequence[Any]) -> Job[State]:
    """The state as of the last message."""
    records = yield from _records_in(conversation)
    window, reading, now = engine.window(), engine.analyze([]), now_ms()
    for index, record in enumerate(records):
        if record.timestamp is not None:
            ahead = records[index + 1 : index + 1 + LOOK_AHEAD]
            following = (later.timestamp for later in ahead if later.timestamp is not None)
            believed = believable_time(record.timestamp, window.latest or None, following, now)
            record = replace(record, timestamp=believed)
        if isinstance(record, ActionRecord):
            reading = window.act(record.action, record.timestamp)
        else:
            reading = window.push(record)
        yield
    return reading.state


def _records_in(conversation: Sequence[Any]) -> Job[list[TimedRecord]]:
    """One session's messages and actions, with each retry left out."""
    records: list[TimedRecord] = []
    sessions, retries = set(), Retries()
    for index, fields in enumerate(conversation):
        yield
        try:
            if (record := _parse(fields)) is None:
                continue
            if fields.get("session_id") is not None:
                sessions.add(record.session_id)
            if len(sessions) > 1:
                raise Refused("session_id: differs from an earlier one. Give one conversation.")
        except Refused as refusal:
            raise Refused(f"messages[{index}]: {refusal}") from None
        if isinstance(record, ActionRecord):
            records.append(record)
        elif screened := retries.screen(record):
            records.append(screened)
    return records


def _parse(fields: Any) -> TimedRecord | None:
    """None for a turn with no words, such as a tool's call or its result."""
    if not isinstance(fields, dict):
        raise Refused("must be an object with role and content")
    refuse_misspelt(fields)
    if "tool_calls" in fields and "content" not in fields:
        return None
    # Labels count for nothing here, and a labelled data set has another kind.
    record = parse_push(fields | {"labels": None})
    is_wordless = isinstance(record, Message) and fields["content"] and not record.content
    return None if is_wordless else record

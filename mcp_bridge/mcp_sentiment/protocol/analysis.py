"""Reading a whole conversation on the event loop, a slice at a time."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from sentiment_engine import Engine, Message, State
from sentiment_streams.errors import Refused
from sentiment_streams.records import parse_message

T = TypeVar("T")

_SLICE_SECONDS = 0.001


async def analyze(engine: Engine, conversation: Sequence[Any]) -> State:
    """The state as of the last message."""
    messages = [_parse(index, fields) async for index, fields in _in_slices(conversation)]
    _drop_stray_times(messages, round(time.time() * 1000), engine.config.max_age_ms)
    window, reading = engine.window(), engine.analyze([])
    async for _, message in _in_slices(messages):
        reading = window.push(message)
    return reading.state


async def _in_slices(items: Sequence[T]) -> AsyncIterator[tuple[int, T]]:
    """Enumerate `items`, letting other callers in whenever a slice of time is used up."""
    slice_ends = time.perf_counter() + _SLICE_SECONDS
    for numbered in enumerate(items):
        yield numbered
        if time.perf_counter() > slice_ends:
            await asyncio.sleep(0)
            slice_ends = time.perf_counter() + _SLICE_SECONDS


def _parse(index: int, fields: Any) -> Message:
    try:
        return parse_message(fields)
    except Refused as refusal:
        raise Refused(f"messages[{index}]: {refusal}") from None


def _drop_stray_times(messages: list[Message], now_ms: int, max_age_ms: int) -> None:
    """Unset each time that leaps ahead of the conversation, and would age the rest out."""
    timed = [(message, message.timestamp) for message in messages if message.timestamp is not None]
    if not timed:
        return
    latest = timed[0][1]
    for (message, own), (_, following) in pairwise([*timed, timed[-1]]):
        if latest <= now_ms < own or latest <= following < own - max_age_ms:
            message.timestamp = None
        else:
            latest = max(latest, own)

"""Reading a whole conversation on the event loop, a slice at a time."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from mcp_sentiment.core.misspellings import refuse_misspelt
from mcp_sentiment.core.pushes import parse_push
from mcp_sentiment.hearing.retries import Retries
from mcp_sentiment.hearing.stray_times import LOOK_AHEAD, believable_time
from sentiment_engine import Engine, Message, State
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import Refused
from sentiment_streams.records import ActionRecord, TimedRecord

T = TypeVar("T")

_SLICE_SECONDS = 0.001
_LONG_SLICE_SECONDS = 0.005


async def analyze(engine: Engine, conversation: Sequence[Any]) -> State:
    """The state as of the last message."""
    messages = await _messages_in(conversation)
    window, reading, now = engine.window(), engine.analyze([]), now_ms()
    async for index, message in _in_slices(messages):
        if message.timestamp is not None:
            ahead = messages[index + 1 : index + 1 + LOOK_AHEAD]
            following = (later.timestamp for later in ahead if later.timestamp is not None)
            believed = believable_time(message.timestamp, window.latest or None, following, now)
            message = replace(message, timestamp=believed)
        if isinstance(message, ActionRecord):
            reading = window.act(message.action, message.timestamp)
        else:
            reading = window.push(message)
    return reading.state


async def _in_slices(items: Sequence[T]) -> AsyncIterator[tuple[int, T]]:
    """Enumerate `items`, letting other callers in whenever a slice of time is used up."""
    started = time.perf_counter()
    for numbered in enumerate(items):
        yield numbered
        if (used_seconds := time.perf_counter() - started) > _SLICE_SECONDS:
            # A request takes many turns of the loop, and must not meet a costly message at each.
            await asyncio.sleep(used_seconds if used_seconds > _LONG_SLICE_SECONDS else 0)
            started = time.perf_counter()


async def _messages_in(conversation: Sequence[Any]) -> list[TimedRecord]:
    """One session's messages, with each retry left out."""
    messages: list[TimedRecord] = []
    sessions, retries = set(), Retries()
    async for index, fields in _in_slices(conversation):
        try:
            if (message := _parse(fields)) is None:
                continue
            if fields.get("session_id") is not None:
                sessions.add(message.session_id)
            if len(sessions) > 1:
                raise Refused("session_id: differs from an earlier one. Give one conversation.")
        except Refused as refusal:
            raise Refused(f"messages[{index}]: {refusal}") from None
        if isinstance(message, ActionRecord):
            messages.append(message)
        elif screened := retries.screen(message):
            messages.append(screened)
    return messages


def _parse(fields: Any) -> TimedRecord | None:
    """None for a turn with no words, such as a tool's call or its result."""
    if not isinstance(fields, dict):
        raise Refused("must be an object with role and content")
    refuse_misspelt(fields)
    if "tool_calls" in fields and "content" not in fields:
        return None
    record = parse_push(
        fields | {"labels": None}
    )  # A labelled data set has labels of another kind.
    is_wordless = isinstance(record, Message) and fields["content"] and not record.content
    return None if is_wordless else record

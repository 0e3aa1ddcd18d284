"""Reading a whole conversation, as a job that can be paused after each message."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mcp_sentiment.core.misspellings import refuse_misspelt
from mcp_sentiment.core.pushes import parse_push
from mcp_sentiment.core.time_slices import Job
from sentiment_engine import Engine, Message, State
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import Refused
from sentiment_streams.records import ActionRecord, TimedRecord
from sentiment_streams.records.retries import Retries
from sentiment_streams.records.stray_times import LOOK_AHEAD, believable_time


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

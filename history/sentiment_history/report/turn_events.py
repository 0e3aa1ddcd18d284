"""Reads a dump of the `sentiment.turns` topic, whose events are scored and hold no words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from sentiment_engine import SETBACK_FROM, Cause, StrategyMood, to_millis
from sentiment_history.report.chats import Chat, Turn, Words, setback_kinds
from sentiment_history.report.selection import Coverage
from sentiment_history.transcripts import Damage, ProblemLog, TranscriptError
from sentiment_history.transcripts.sources import Source, find_sources
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_REQUEST_BYTES
from sentiment_streams.records import decode_json, parse

_Score = Annotated[float, Field(ge=0, le=1)]


@dataclass
class _Event:
    event_id: str
    session_id: str
    setback: _Score
    timestamp: Annotated[int, AfterValidator(to_millis)] | None = None
    labels: dict[str, str] = field(default_factory=dict)
    frustration: _Score = 0.0
    cause: Cause | None = None
    mood: StrategyMood | None = None


def is_dump(path: Path) -> bool:
    """By its first line. A pipe cannot be looked into without losing that line."""
    if not (path.is_file() or path.is_dir()):
        return False
    try:
        with find_sources([path]) as sources:
            for source in sources:
                for line in _lines(source):
                    return {"event_id", "setback"} <= _fields(line).keys()
    except (Refused, TranscriptError):
        pass  # The transcript reader will name the cause.
    return False


def read_dumps(
    paths: Sequence[Path],
    label: str | None,
    frustrated_from: float,
    coverage: Coverage,
    problems: ProblemLog,
) -> list[Chat]:
    """One chat for each session. Delivery is at least once, so a repeated event is dropped."""
    chats: dict[str, Chat] = {}
    seen: set[str] = set()
    for event in _events(paths, problems):
        if event.event_id in seen:
            coverage.copied_turns += 1
            continue
        seen.add(event.event_id)
        if not (chat := chats.get(event.session_id)):
            chat = chats[event.session_id] = Chat(event.session_id, event.session_id)
        chat.folder = chat.folder or event.labels.get("project")
        chat.host = chat.host or event.labels.get("host")
        turn = Turn(chat, 0, Words(), event.timestamp, event.labels.get("model"))
        turn.label = event.labels.get(label or "")
        turn.message_id, turn.mood = event.event_id, event.mood
        turn.setback, turn.frustration = event.setback, event.frustration
        if event.setback >= SETBACK_FROM:
            turn.kinds = setback_kinds(event.frustration >= frustrated_from, None)
            turn.cause = event.cause
        chat.turns.append(turn)
    for chat in chats.values():
        chat.turns.sort(key=lambda turn: turn.timestamp or 0)
        for number, turn in enumerate(chat.turns, 1):
            turn.number = number
        chat.backfill()
    return list(chats.values())


def _events(paths: Sequence[Path], problems: ProblemLog) -> Iterator[_Event]:
    with find_sources(list(paths)) as sources:
        for source in sources:
            for number, line in enumerate(_lines(source), 1):
                try:
                    if line.strip():
                        yield parse(_Event, _fields(line))
                except Refused as error:
                    problems(Damage(source.name, str(error), number))


def _lines(source: Source) -> Iterator[bytes]:
    if source.open_raw:
        with source.open() as (stream, _):
            yield from iter(lambda: stream.readline(MAX_REQUEST_BYTES), b"")


def _fields(line: bytes) -> dict[str, Any]:
    fields = decode_json(line)
    # `kcat -J` and `rpk topic consume` print each event as a string inside an envelope.
    if isinstance(fields, dict) and isinstance(
        inner := fields.get("payload", fields.get("value")), str
    ):
        fields = decode_json(inner.encode(errors="replace"))
    if not isinstance(fields, dict):
        raise Refused("an event must be a JSON object")
    return fields

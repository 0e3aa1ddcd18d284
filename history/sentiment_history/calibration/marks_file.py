"""The file of marks that the report downloads: verdicts on past readings, with no words."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from sentiment_engine import Mood, StrategyMood
from sentiment_streams.errors import Refused, UserError
from sentiment_streams.printable import plain
from sentiment_streams.records import decode_json, parse

FORMAT = "sentiment-marks"
VERSION = 1
_MOST_BYTES = 64 * 2**20


@dataclass(frozen=True)
class MarkedTurn:
    conversation: str
    turn: int
    """Which of the person's turns, from 1."""
    mood: StrategyMood | None
    """The reading that was judged."""
    verdict: Literal["right", "wrong"]
    cues: dict[str, Annotated[float, Field(ge=0, le=100)]]
    actual: Mood | None = None


@dataclass
class _MarksFile:
    marks: list[MarkedTurn]


def is_marks_file(name: str) -> bool:
    """By the key that opens it, so that a large transcript is not read twice."""
    try:
        if not Path(name).is_file():
            return False
        with Path(name).open("rb") as file:
            start = b"".join(file.read(200).split())
    except OSError:
        return False  # The transcript reader will name the cause.
    return f'"format":"{FORMAT}"'.encode() in start


def read_marks(names: Iterable[str]) -> list[MarkedTurn]:
    """Each download holds every mark so far. So a turn counts once, as the last file has it."""
    marks = {(mark.conversation, mark.turn): mark for name in names for mark in _read(name)}
    return list(marks.values())


def _read(name: str) -> list[MarkedTurn]:
    try:
        document = decode_json(Path(name).read_bytes(), _MOST_BYTES)
        version = document.get("version") if isinstance(document, dict) else None
        if version != VERSION:
            raise Refused(f"it has format {version!r}, and this release reads {VERSION}. Upgrade.")
        if marks := parse(_MarksFile, document).marks:
            return marks
        raise Refused("it holds no marks. Mark some readings in the report, and download again.")
    except Refused as error:
        raise UserError(plain(f"{name}: {error}")) from None

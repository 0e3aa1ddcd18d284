"""What the formats' parsers share. Formats change without notice, so each is read leniently."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from typing import ClassVar, TextIO

from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.file_state import FileState
from sentiment_history.transcripts.tables.columns import columns_of
from sentiment_streams.limits import MAX_ENTRY_CHARACTERS

_TEXT_BLOCKS = ("text", "Text", "input_text", "output_text")
_LONGEST_TURN = 8_000_000
"""Characters kept of a turn in a text transcript, with its thinking and its tools' output."""


class Format(ABC):
    """Reads the JSON objects of one list that are in this format, in their order."""

    host: ClassVar[str | None] = None

    def __init__(self, builder: EntryBuilder) -> None:
        self.builder = builder

    @staticmethod
    @abstractmethod
    def recognises(kind: str, fields: Fields) -> bool:
        """`kind` is the object's `type`, or "" if it has none."""

    @abstractmethod
    def read(self, kind: str, fields: Fields) -> None:
        """Tell the builder what the object holds. A `ValueError` becomes a warning."""

    def finish(self) -> Iterable[Entry]:
        """At the end of the list, add or return what was held back."""
        return ()


def is_a_row(fields: Fields) -> bool:
    """Whether the object has a table's usual columns for a sender and a text."""
    return columns_of(tuple(fields)).are_enough


def object_at(fields: Fields, name: str) -> Fields:
    """A nested object, or an empty one."""
    value = fields.get(name)
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Fields]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def texts(content: object) -> list[str]:
    """The texts in a string, or in a list of strings and blocks."""
    if isinstance(content, str):
        return [content]
    found = []
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict) and block.get("type", "text") in _TEXT_BLOCKS:
            block = block.get("text")
        if isinstance(block, str):
            found.append(block)
    return found


def text_turns(
    file: FileState, stream: TextIO, speaker_line: re.Pattern[str]
) -> Iterator[tuple[re.Match[str] | None, str]]:
    """Each speaker's line in a text transcript, with the text below it. The first has no line."""
    speaker, first_line, is_in_query = None, 1, False
    turn = io.StringIO()
    file.position = lambda: (first_line, "")
    for number, line in enumerate(iter(partial(stream.readline, MAX_ENTRY_CHARACTERS), ""), 1):
        if not is_in_query and (next_speaker := speaker_line.match(line)):
            yield speaker, turn.getvalue()
            speaker, first_line, turn = next_speaker, number, io.StringIO()
            continue
        if "user_query>" in line:  # What the person pasted there may look like a speaker's line.
            is_in_query = line.strip() == "<user_query>"
        if turn.tell() < _LONGEST_TURN:
            turn.write(line[:_LONGEST_TURN].rstrip("\r\n") + "\n")
    yield speaker, turn.getvalue()

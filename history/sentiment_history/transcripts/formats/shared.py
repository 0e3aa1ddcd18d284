"""What the formats have in common. They change without notice, so each is read leniently."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.tables.columns import columns_of

_TEXT_BLOCKS = ("text", "Text", "input_text", "output_text")


class Format(ABC):
    """Reads the JSON objects of one section that are in this format, in their order."""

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
        """At the section's end, write down or return what was held back."""
        return ()


def is_a_row(fields: Fields) -> bool:
    """Whether the object has a table's usual columns for a sender and a text."""
    return columns_of(tuple(fields)).are_enough


def part(fields: Fields, name: str) -> Fields:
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

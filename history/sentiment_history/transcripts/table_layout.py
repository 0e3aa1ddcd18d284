"""The options that say how to read a table whose names are not the usual ones."""

from dataclasses import dataclass

from sentiment_streams.mapping import FieldMapping, Source


@dataclass(frozen=True)
class TableLayout:
    columns: tuple[tuple[str, str], ...] = ()
    """Pairs of a meaning, such as `text`, and the name or JMESPath of the column that has it."""
    people: tuple[str, ...] = ()
    """Senders who are the person. If only these are given, unclear ones are the assistant."""
    assistants: tuple[str, ...] = ()
    """Senders who are the assistant. If only these are given, unclear ones are the person."""
    day_first: bool | None = None
    mapping: FieldMapping | None = None
    """With this, JSON is read exactly as a source topic's records are, and in no other format."""
    sources: tuple[Source, ...] = ()
    """A JSON file whose records are those of one of these topics is read by its mapping."""


DEFAULT_LAYOUT = TableLayout()

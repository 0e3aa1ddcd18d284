"""What the person who runs a command can say about a table that does not explain itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TableLayout:
    columns: tuple[tuple[str, str], ...] = ()
    """Pairs of a meaning, such as `text`, and the name of the column that has it."""
    people: tuple[str, ...] = ()
    """The senders who are the person. All others are then the assistant."""
    assistants: tuple[str, ...] = ()
    """The senders who are the assistant. All others are then the person."""
    day_first: bool | None = None


UNEXPLAINED = TableLayout()

"""One file while it is being read: what has been found in it, and what is wrong with it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import TextIO

from sentiment_history.transcripts.entries import Entry
from sentiment_history.transcripts.problems import (
    Damage,
    NotATranscript,
    ProblemListener,
    TranscriptError,
)
from sentiment_history.transcripts.table_layout import TableLayout
from sentiment_streams.records.retries import Retries

MOST_STRAY_VALUES = 10_000
"""Lines and values that are no message, after which a file is taken to hold none."""
_MOST_WARNINGS = 10
_NAMES_A_FIELD = re.compile(r"\w+: ")

LineAndPath = tuple[int | None, str]
"""A line, and the path to a value such as `messages[3]`."""


@dataclass(slots=True)
class FileState:
    name: str
    stem: str
    """Names the conversations that have no id of their own."""
    table: TableLayout
    position: Callable[[], LineAndPath] = lambda: (None, "")
    """Gives the reader's current line and path."""
    entries: list[Entry] = field(default_factory=list)
    """Those that have not been handed on yet."""
    retries: Retries = field(default_factory=Retries)
    resources: set[Connection | TextIO] = field(default_factory=set)
    """What must be closed when the reading ends, however it ends."""
    is_recognised: bool = False
    threads: int = 0
    has_turns: bool = False
    """Whether any message of a person's could be read."""
    has_invalid_record: bool = False
    """Whether a record in our own format has a wrong field, which its author can put right."""
    fallback_error: TranscriptError | None = None
    """The error to raise if the file turns out to be in no known format."""
    missing_columns: set[str] | None = None
    """The columns that the layout names and that no row has had so far."""
    skipped_by_filter: int = 0
    """How many records the filter of a source's mapping has left out."""
    _lists: int = 0
    _stray_values: int = 0
    _warnings: list[Damage] = field(default_factory=list)
    _more_warnings: int = 0
    _first_field_error: TranscriptError | None = None

    def take_entries(self) -> list[Entry]:
        entries, self.entries = self.entries, []
        return entries

    def name_a_list(self) -> str:
        self._lists += 1
        return self.stem if self._lists == 1 else f"{self.stem}:{self._lists}"

    def describe(self, cause: str) -> tuple[str, int | None]:
        """The cause with the path to its value, and its line."""
        line, path = self.position()
        separator = "." if _NAMES_A_FIELD.match(cause) else ": "
        return (f"{path}{separator}{cause}" if path else cause), line

    def warn(self, cause: str) -> None:
        """Warn that something at the current position is left out."""
        if self._first_field_error is None:
            self._first_field_error = TranscriptError(self.name, *self.describe(cause))
        self._note(cause)

    def warn_of_time(self, error: ValueError) -> None:
        self._note(f"{str(error).rstrip('.')}. The time is left out.")

    def warn_of_damage(self, error: TranscriptError) -> None:
        """Warn of a line that is not JSON."""
        self.fallback_error = self.fallback_error or error
        self._note(error.cause)

    def note_missing_columns(self, names: Iterable[str]) -> None:
        missing = self.missing_columns
        self.missing_columns = set(names) if missing is None else missing.intersection(names)

    def note_stray_value(self) -> None:
        self._stray_values += 1
        if self._stray_values > MOST_STRAY_VALUES and not self.is_recognised:
            raise self.fallback_error or NotATranscript(self.name)

    def report_problems(self, on_problem: ProblemListener) -> None:
        """Report the warnings, or raise an error if the file gave nothing that can be used."""
        if self.missing_columns:
            raise TranscriptError(self.name, f"no column is called {min(self.missing_columns)!r}")
        if not self.is_recognised:
            raise self.fallback_error or NotATranscript(self.name)
        is_unusable = not self.has_turns or (self.has_invalid_record and self.threads == 1)
        if self._first_field_error and is_unusable:
            raise self._first_field_error
        if self.skipped_by_filter and not self.has_turns:
            cause = f"the source's filter skipped {self.skipped_by_filter:,} of its records"
            on_problem(Damage(self.name, f"{cause}, and left none of a person's messages"))
        for warning in self._warnings:
            on_problem(warning)
        if self._more_warnings:
            on_problem(Damage(self.name, f"{self._more_warnings:,} more parts are left out"))

    def _note(self, cause: str) -> None:
        if len(self._warnings) < _MOST_WARNINGS:
            self._warnings.append(Damage(self.name, *self.describe(cause)))
        else:
            self._more_warnings += 1
        self.note_stray_value()

"""One file while it is being read: what has been found in it, and what is wrong with it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from sentiment_history.transcripts.entries import Entry
from sentiment_history.transcripts.problems import (
    Damage,
    NotATranscript,
    ProblemListener,
    TranscriptError,
)
from sentiment_history.transcripts.table_layout import TableLayout
from sentiment_streams.records.retries import Retries

MOST_BLANKS = 10_000
"""Lines and values that are no message, after which a file is taken to hold none."""
_MOST_WARNINGS = 10
_NAMES_A_FIELD = re.compile(r"\w+: ")

LineAndPath = tuple[int | None, str]
"""A line, and the path to a value such as `messages[3]`."""


@dataclass(slots=True)
class OpenFile:
    name: str
    stem: str
    """Names the conversations that have no id of their own."""
    table: TableLayout
    place: Callable[[], LineAndPath] = lambda: (None, "")
    """Says where the reading has got to."""
    entries: list[Entry] = field(default_factory=list)
    """Those that have not been handed on yet."""
    retries: Retries = field(default_factory=Retries)
    is_recognised: bool = False
    threads: int = 0
    has_turns: bool = False
    """Whether any message of a person's could be read."""
    has_a_wrong_record: bool = False
    """Whether a record in our own format has a wrong field, which its author can put right."""
    verdict: TranscriptError | None = None
    """What to say if the file turns out to be in no known format."""
    _sections: int = 0
    _blanks: int = 0
    _warnings: list[Damage] = field(default_factory=list)
    _more_warnings: int = 0
    _mistake: TranscriptError | None = None

    def take_entries(self) -> list[Entry]:
        entries, self.entries = self.entries, []
        return entries

    def name_a_section(self) -> str:
        self._sections += 1
        return self.stem if self._sections == 1 else f"{self.stem}:{self._sections}"

    def describe(self, cause: str) -> tuple[str, int | None]:
        """The cause with the path to its value, and its line."""
        line, path = self.place()
        separator = "." if _NAMES_A_FIELD.match(cause) else ": "
        return (f"{path}{separator}{cause}" if path else cause), line

    def warn(self, cause: str) -> None:
        """Name a field, at the current place, for which something is left out."""
        if self._mistake is None:
            self._mistake = TranscriptError(self.name, *self.describe(cause))
        self._note(cause)

    def warn_of_time(self, error: ValueError) -> None:
        self._note(f"{str(error).rstrip('.')}. The time is left out.")

    def warn_of_damage(self, error: TranscriptError) -> None:
        """Name a line that is not JSON."""
        self.verdict = self.verdict or error
        self._note(error.cause)

    def note_blank(self) -> None:
        self._blanks += 1
        if self._blanks > MOST_BLANKS and not self.is_recognised:
            raise self.verdict or NotATranscript(self.name)

    def close(self, on_problem: ProblemListener) -> None:
        """Report the warnings. But a mistake that spoils all there is to read is an error."""
        if not self.is_recognised:
            raise self.verdict or NotATranscript(self.name)
        is_spoilt = not self.has_turns or (self.has_a_wrong_record and self.threads == 1)
        if self._mistake and is_spoilt:
            raise self._mistake
        for warning in self._warnings:
            on_problem(warning)
        if self._more_warnings:
            on_problem(Damage(self.name, f"{self._more_warnings:,} more parts are left out"))

    def _note(self, cause: str) -> None:
        if len(self._warnings) < _MOST_WARNINGS:
            self._warnings.append(Damage(self.name, *self.describe(cause)))
        else:
            self._more_warnings += 1
        self.note_blank()

"""The reader's errors and warnings. None of them quotes the text of a message."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sentiment_streams.errors import UserError
from sentiment_streams.limits import MAX_NESTING
from sentiment_streams.printable import plain

_log = logging.getLogger(__name__)

TOO_DEEP = f"nested over {MAX_NESTING} levels deep"
NOT_UTF_8 = "not UTF-8 text. Save it as UTF-8."
_WHAT_CAN_BE_READ = (
    "These can be read: JSON messages with `role` and `content`; transcripts of Claude Code, "
    "Codex, Cursor, Gemini CLI, Copilot CLI and OpenClaw; exports of ChatGPT, Claude.ai, "
    "SpecStory and ShareGPT; and a CSV or JSON table with `sender` and `text` columns "
    "(--column names others)."
)


class TranscriptError(UserError):
    """A file cannot be read."""

    def __init__(self, file: str, cause: str, line: int | None = None) -> None:
        super().__init__(plain(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}"))
        self.file, self.cause, self.line = file, cause, line

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickling must not call `__init__`, which would add to the message again."""
        return type(self).__new__, (type(self), self.message), vars(self)


class NotATranscript(TranscriptError):
    """The file is about something else. Folders and exports hold many of those."""

    def __init__(
        self, file: str, cause: str = "no messages found", line: int | None = None
    ) -> None:
        super().__init__(file, f"{cause.rstrip('.')}. {_WHAT_CAN_BE_READ}", line)


class Damage(TranscriptError):
    """A part of a file was left out, and the rest was read."""


ProblemListener = Callable[[TranscriptError], None]


def warn_or_raise(problem: TranscriptError) -> None:
    """The default listener. It logs damage, and raises for a transcript that cannot be read."""
    if isinstance(problem, Damage):
        _log.warning("%s", problem.message)
    elif not isinstance(problem, NotATranscript):
        raise problem


@dataclass
class ProblemLog:
    """A listener that collects the problems, so that the reading goes on."""

    damage: list[TranscriptError] = field(default_factory=list)
    broken: list[TranscriptError] = field(default_factory=list)
    passed_over: int = 0
    zips_passed_over: int = 0
    """Of the files passed over, the ZIPs in a folder. One that is named itself is read whole."""

    def __call__(self, problem: TranscriptError) -> None:
        if isinstance(problem, NotATranscript):
            self.passed_over += 1
            self.zips_passed_over += problem.file.lower().endswith(".zip")
        else:
            (self.damage if isinstance(problem, Damage) else self.broken).append(problem)

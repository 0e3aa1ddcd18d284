"""What can be wrong with a file. No message ever quotes what a person wrote."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO, Any

import click

from sentiment_cli.terminal import plain
from sentiment_streams.limits import MAX_NESTING

TOO_DEEP = f"nested over {MAX_NESTING} levels deep"
NOT_UTF_8 = "not UTF-8 text. Save it as UTF-8."
_WHAT_CAN_BE_READ = (
    "These can be read: JSON messages with `role` and `content`; transcripts of Claude Code, "
    "Codex, Cursor, Gemini CLI, Copilot CLI and OpenClaw; exports of ChatGPT, Claude.ai, "
    "SpecStory and ShareGPT; and a CSV or JSON table with `sender` and `text` columns "
    "(--column names others)."
)


class TranscriptError(click.ClickException):
    """A file cannot be read. Commands need not catch this: click shows it without a traceback."""

    def __init__(self, file: str, cause: str, line: int | None = None) -> None:
        super().__init__(plain(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}"))
        self.file, self.cause, self.line = file, cause, line

    def __reduce__(self) -> tuple[Any, ...]:
        """From a worker process it is copied as it is, and not worded a second time."""
        return type(self).__new__, (type(self), self.message), vars(self)


class NotATranscript(TranscriptError):
    """The file is about something else. Folders and exports hold many of those."""

    def __init__(
        self, file: str, cause: str = "no messages found", line: int | None = None
    ) -> None:
        super().__init__(file, f"{cause.rstrip('.')}. {_WHAT_CAN_BE_READ}", line)


class Damage(TranscriptError):
    """A part of a file was left out, and the rest was read."""

    def show(self, file: IO[Any] | None = None) -> None:
        click.echo(f"Warning: {self.message}", file, err=True)


ProblemListener = Callable[[TranscriptError], None]


def warn_or_raise(problem: TranscriptError) -> None:
    """The listener of a caller that needs every transcript."""
    if isinstance(problem, Damage):
        problem.show()
    elif not isinstance(problem, NotATranscript):
        raise problem


@dataclass
class ProblemLog:
    """A listener that lets the reading go on, and speaks when it is over."""

    damage: list[TranscriptError] = field(default_factory=list)
    broken: list[TranscriptError] = field(default_factory=list)
    passed_over: int = 0

    def __call__(self, problem: TranscriptError) -> None:
        if isinstance(problem, NotATranscript):
            self.passed_over += 1
        else:
            (self.damage if isinstance(problem, Damage) else self.broken).append(problem)

    def show(self) -> None:
        if self.passed_over:
            click.echo(f"Files with no conversation, skipped: {self.passed_over:,}", err=True)
        for problem in self.damage + self.broken:
            problem.show()

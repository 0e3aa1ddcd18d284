"""What the reader raises. No message ever quotes what a person wrote."""

import click

from sentiment_cli.terminal import plain
from sentiment_streams.limits import MAX_NESTING

TOO_DEEP = f"nested over {MAX_NESTING} levels deep"


class TranscriptError(click.ClickException):
    """A file cannot be read. Commands need not catch this: click shows it without a traceback."""

    def __init__(self, file: str, cause: str, line: int | None = None) -> None:
        super().__init__(plain(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}"))


class NotATranscript(TranscriptError):
    """The file is JSON, but about something else. Folders and exports hold many of those."""

    def __init__(
        self, file: str, cause: str = "no messages found", line: int | None = None
    ) -> None:
        super().__init__(
            file,
            f"{cause}. Expected objects with `role` and `content`, "
            "or a transcript from OpenClaw, Claude Code or ChatGPT.",
            line,
        )

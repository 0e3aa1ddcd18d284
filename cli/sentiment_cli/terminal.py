"""Writes to the terminal, with no control characters from a transcript's text."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import click

from sentiment_streams.printable import plain

_LINES_PER_WRITE = 1000
_WORTH_A_BAR_BYTES = 1_000_000


def clip(text: str, width: int) -> str:
    """Make text plain, and cut it to `width` terminal cells."""
    text = plain(text)
    if text.isascii():
        return text if len(text) <= width else f"{text[: width - 1].rstrip()}…"
    from rich.cells import cell_len, set_cell_size

    return text if cell_len(text) <= width else f"{set_cell_size(text, width - 1).rstrip()}…"


def paint(text: str, colour: str | None = None, *, dim: bool = False, bold: bool = False) -> str:
    """Colour the text, unless the output is not a terminal or `NO_COLOR` is set."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return click.style(text, fg=colour, dim=dim or None, bold=bold or None)


def json_line(value: object) -> str:
    """JSON in ASCII alone, which is safe in any terminal and any encoding."""
    return json.dumps(value, separators=(",", ":"), default=_fields_of)


def _fields_of(instance: Any) -> dict[str, object]:
    return {name: getattr(instance, name) for name in instance.__dataclass_fields__}


def echo_lines(lines: Iterable[str]) -> None:
    lines, encoding = iter(lines), sys.stdout.encoding or "utf-8"
    while batch := list(islice(lines, _LINES_PER_WRITE)):
        click.echo("\n".join(batch).encode(encoding, errors="replace"))


@contextmanager
def progress_bar(label: str, always: bool) -> Iterator[Callable[[int, int], None] | None]:
    """Yield a function of work done and total. A bar shows on a terminal, when the job is long."""
    if not sys.stderr.isatty():
        yield None
        return
    bar = None

    def advance(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and (always or total > _WORTH_A_BAR_BYTES):
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(label, total=total)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()

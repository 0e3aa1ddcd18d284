"""Tells the user which files, or parts of files, could not be read."""

import logging

import click

from sentiment_history.transcripts import ProblemLog


def show_problems(problems: ProblemLog) -> None:
    zips = problems.zips_passed_over
    if others := problems.passed_over - zips:
        click.echo(f"Files with no conversation, skipped: {others:,}", err=True)
    if zips:
        click.echo(
            f"ZIPs not seen to be chat exports, skipped: {zips:,}. To read one, give its path.",
            err=True,
        )
    for damage in problems.damage:
        click.echo(f"Warning: {damage.message}", err=True)
    for error in problems.broken:
        click.echo(f"Error: {error.message}", err=True)


class _WarningPrinter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"Warning: {record.getMessage()}", err=True)


_PRINTER = _WarningPrinter(logging.WARNING)


def print_logged_warnings() -> None:
    """Print what the reader logs when its caller has given it no listener."""
    logging.getLogger("sentiment_history.transcripts").addHandler(_PRINTER)

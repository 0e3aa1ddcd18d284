"""Tells the user which files, or parts of files, could not be read."""

import click

from sentiment_history.transcripts import ProblemLog


def show_problems(problems: ProblemLog) -> None:
    if problems.passed_over:
        click.echo(f"Files with no conversation, skipped: {problems.passed_over:,}", err=True)
    for damage in problems.damage:
        click.echo(f"Warning: {damage.message}", err=True)
    for error in problems.broken:
        click.echo(f"Error: {error.message}", err=True)

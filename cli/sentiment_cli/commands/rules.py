"""`sentiment rules`: the rules that you gave your assistant, for the report to follow up."""

import time
from collections.abc import Iterator
from datetime import datetime, tzinfo
from pathlib import Path

import click

from sentiment_cli.options import config_option, engine_from, settings_from
from sentiment_cli.terminal import echo_lines
from sentiment_cli.times import parse_time, zone_of
from sentiment_history.adopted_rules import Rule, RuleStore
from sentiment_history.report.projects import resolve_project
from sentiment_streams.printable import plain


@click.group(invoke_without_command=True)
@config_option
@click.pass_context
def command(context: click.Context, config: Path | None) -> None:
    """Keep a list of the rules that you have given your assistant.

    `sentiment report` shows how often you had to say each one, before and after its date. This
    command does not change CLAUDE.md or AGENTS.md.
    """
    context.obj = config
    if context.invoked_subcommand is None:
        context.invoke(list_rules)


@command.command("list")
@config_option
def list_rules(config: Path | None) -> None:
    """Show every rule."""
    store, zone = _open(config)
    lines = [line for rule in store.read() for line in _describe(rule, zone)]
    echo_lines(lines or ["No rules yet. `sentiment rules add --help` shows how to add one."])


@command.command()
@click.argument("text")
@click.option(
    "--pattern",
    "patterns",
    multiple=True,
    required=True,
    metavar="REGEX",
    help="Matches a message in which you have to say it again. RE2, in any case. Repeatable.",
)
@click.option(
    "--date", metavar="WHEN", help="When you adopted it: 2026-03-01 or 30d. Default: now."
)
@click.option("--project", metavar="PROJECT", help="Where it holds: a name, a path or `.`.")
@config_option
def add(
    text: str, patterns: tuple[str, ...], date: str | None, project: str | None, config: Path | None
) -> None:
    """Record a rule.

    \b
    sentiment rules add 'Use pnpm, never npm.' --pattern '\\bpnpm\\b' --project .
    """
    store, zone = _open(config)
    now = round(time.time() * 1000)
    adopted = now if date is None else parse_time(date, zone, "--date")
    if adopted > now:
        raise click.BadParameter("it is in the future", param_hint="--date")
    rule = store.add(text, adopted, patterns, resolve_project(project) if project else None)
    echo_lines(["Added:", *_describe(rule, zone)])


@command.command()
@click.argument("number", type=int)
@config_option
def remove(number: int, config: Path | None) -> None:
    """Forget the rule with this number."""
    store, zone = _open(config)
    echo_lines(["Removed:", *_describe(store.remove(number), zone)])


def _open(config: Path | None) -> tuple[RuleStore, tzinfo | None]:
    settings = settings_from(config or click.get_current_context().obj)
    return RuleStore(settings.data_dir), zone_of(engine_from(settings))


def _describe(rule: Rule, zone: tzinfo | None) -> Iterator[str]:
    day = datetime.fromtimestamp(rule.adopted / 1000, zone).date()
    yield plain(f"{rule.id}. {rule.text}")
    yield plain(f"   since {day}, in {rule.project or 'every project'}")
    yield from (plain(f"   pattern: {pattern}") for pattern in rule.patterns)

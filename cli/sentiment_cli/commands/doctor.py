"""`sentiment doctor`."""

from pathlib import Path

import click

from sentiment_cli.options import config_option, settings_from
from sentiment_hosts.doctor import examine
from sentiment_streams.printable import plain

_COLOURS = {"ok": "green", "note": "yellow", "fail": "red"}
_INDENT = " " * 19


@click.command("doctor")
@config_option
def command(config: Path | None) -> None:
    """Check the service, broker, worker and clients, and name the fix for whatever is wrong.

    Exits with 1 if any check fails.
    """
    failed = False
    for finding in examine(settings_from(config)):
        failed |= finding.level == "fail"
        level = click.style(f"{finding.level:<4}", fg=_COLOURS[finding.level])
        text = f"\n{_INDENT}".join(map(plain, finding.text.split("\n")))
        click.echo(f"{level}  {finding.subject:<11}  {text}")
        if finding.fix:
            click.echo(f"{_INDENT}Fix: {plain(finding.fix)}")
    if failed:
        raise SystemExit(1)

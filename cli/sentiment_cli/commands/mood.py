"""`sentiment mood`: a session's reading, from the running service."""

from pathlib import Path

import click

from sentiment_cli.options import SessionId, config_option, settings_from
from sentiment_cli.service import Service
from sentiment_cli.terminal import echo_lines, json_line
from sentiment_engine import DEFAULT_SESSION


@click.command()
@click.argument("session", type=SessionId(), default=DEFAULT_SESSION)
@click.option("--json", "as_json", is_flag=True, help="Print {session_id, state, strategy, hint}.")
@config_option
def command(session: str, as_json: bool, config: Path | None) -> None:
    """Ask the running service for a session's reading, and the reasons. The default is main."""
    with Service(settings_from(config)) as service:
        echo_lines(
            [json_line(service.reading(session))] if as_json else service.explanation(session)
        )

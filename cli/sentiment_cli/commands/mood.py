"""`sentiment mood`: a session's reading, from the running service."""

from pathlib import Path

import click

from sentiment_cli.options import SessionId, config_option, settings_from
from sentiment_cli.terminal import echo_lines, json_line
from sentiment_engine import DEFAULT_SESSION
from sentiment_hosts.service_client import Service
from sentiment_streams.printable import plain

# A session that was reset is listed too, until it expires.
_LATEST_TRIED = 20


@click.command()
@click.argument("session", type=SessionId(), required=False)
@click.option("--json", "as_json", is_flag=True, help="Print {session_id, state, strategy, hint}.")
@config_option
def command(session: str | None, as_json: bool, config: Path | None) -> None:
    """Ask the running service for a session's reading, and the reasons.

    The default is main or, while that is empty, the latest conversation.
    """
    with Service(settings_from(config)) as service:
        shown = session or _main_or_latest(service)
        if as_json:
            echo_lines([json_line(service.reading(shown))])
            return
        if shown not in (session, DEFAULT_SESSION):
            echo_lines([f"The latest conversation: {plain(shown)}"])
        echo_lines(service.explanation(shown))


def _main_or_latest(service: Service) -> str:
    for session_id in (DEFAULT_SESSION, *service.sessions(_LATEST_TRIED)):
        if service.reading(session_id)["state"]["window_size"]:
            return session_id
    return DEFAULT_SESSION

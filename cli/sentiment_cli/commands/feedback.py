"""`sentiment feedback`: verdicts on readings, which `sentiment calibrate` learns from."""

from pathlib import Path

import click

from sentiment_cli.options import SessionId, config_option, settings_from
from sentiment_cli.terminal import echo_lines, json_line
from sentiment_engine import DEFAULT_SESSION, to_mood
from sentiment_hosts.service_client import Service

session_option = click.option(
    "--session", type=SessionId(), default=DEFAULT_SESSION, show_default=True, help="Whose reading."
)


@click.group()
def command() -> None:
    """Say that a reading was right or wrong; export or erase verdicts.

    The service keeps the verdict and the reading's numbers: no text, session or time.
    """


@command.command()
@session_option
@config_option
def right(session: str, config: Path | None) -> None:
    """Confirm the current reading."""
    _give(config, session, verdict="right")


@command.command()
@click.argument("words", metavar="[MOOD]", nargs=-1)
@session_option
@config_option
def wrong(words: tuple[str, ...], session: str, config: Path | None) -> None:
    """Correct the current reading at once, to the mood if you name one, such as `annoyed`."""
    try:
        mood = to_mood(" ".join(words)) if words else None
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="MOOD") from None
    _give(config, session, verdict="wrong", actual=mood)


@command.command()
@config_option
def export(config: Path | None) -> None:
    """Print every kept verdict, as JSON Lines."""
    with Service(settings_from(config)) as service:
        echo_lines(map(json_line, service.get("/v1/feedback")["feedback"]))


@command.command()
@config_option
def erase(config: Path | None) -> None:
    """Erase every kept verdict."""
    with Service(settings_from(config)) as service:
        erased = service.delete("/v1/feedback")["erased"]
    click.echo(f"Erased {erased} {'verdict' if erased == 1 else 'verdicts'}.")


def _give(config: Path | None, session: str, **verdict: str | None) -> None:
    with Service(settings_from(config)) as service:
        service.post("/v1/feedback", {"session_id": session, **verdict})
        echo_lines(["Noted.", *service.explanation(session)])

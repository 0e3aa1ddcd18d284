"""`sentiment teach`: teach, list and forget phrases."""

from pathlib import Path
from urllib.parse import urlencode

import click

from sentiment_cli.options import config_option, settings_from
from sentiment_cli.terminal import echo_lines
from sentiment_hosts.service_client import Service
from sentiment_streams.printable import plain

_ROUTE = "/v1/phrases"


@click.command()
@click.argument("phrase", required=False)
@click.argument("words", metavar="[MOOD]", nargs=-1)
@click.option("--list", "listing", is_flag=True, help="List the taught phrases.")
@click.option("--forget", metavar="PHRASE", help="Forget a taught phrase.")
@config_option
def command(
    phrase: str | None,
    words: tuple[str, ...],
    listing: bool,
    forget: str | None,
    config: Path | None,
) -> None:
    """Teach the running service that PHRASE shows MOOD.

    For example: sentiment teach "no spoons left" tired

    PHRASE is literal text. MOOD can be an everyday word, such as `annoyed` or `worn out`.
    """
    if [phrase is not None, listing, forget is not None].count(True) != 1:
        raise click.UsageError("Give one of: a PHRASE and its MOOD, --list, or --forget PHRASE.")
    if phrase is not None and not words:
        raise click.UsageError("Name the MOOD after the phrase, such as `tired`.")
    with Service(settings_from(config)) as service:
        if listing:
            lines = [*map(_line, service.get(_ROUTE)["phrases"])] or ["Nothing has been taught."]
        elif forget is not None:
            forgotten = service.delete(f"{_ROUTE}?{urlencode({'phrase': forget})}")
            lines = [f"Forgotten: {_line(forgotten)}"]
        else:
            taught = service.post(_ROUTE, {"phrase": phrase, "mood": " ".join(words)})
            lines = [f"Taught: {_line(taught)}"]
    echo_lines(lines)


def _line(taught: dict[str, str]) -> str:
    return plain(f'"{taught["phrase"]}" means {taught["mood"]}')

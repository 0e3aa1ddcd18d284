from pathlib import Path

import click

from sentiment_cli.options import config_option, settings_from
from sentiment_streams.settings import SettingsError
from sentiment_streams.settings.token import ensure_token


@click.command("token")
@config_option
def command(config: Path | None) -> None:
    """Print the service's token, making one if there is none yet."""
    try:
        click.echo(ensure_token(settings_from(config)))
    except SettingsError as error:
        raise click.ClickException(str(error)) from None

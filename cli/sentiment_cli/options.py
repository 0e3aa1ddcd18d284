"""What every command shares: the `--config` option, and settings errors without a traceback."""

from pathlib import Path
from typing import Any

import click

from sentiment_streams.settings import Settings, SettingsError, load_settings

config_option = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A TOML settings file.",
)


def settings_from(config: Path | None, **flags: Any) -> Settings:
    try:
        return load_settings(config, **flags)
    except SettingsError as error:
        raise click.ClickException(str(error)) from None

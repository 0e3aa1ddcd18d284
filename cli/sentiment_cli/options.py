"""The options and arguments that commands share, and the loading of their settings."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from sentiment_cli.views.problems import print_logged_warnings
from sentiment_engine import Engine
from sentiment_engine.extract.custom import log_failure
from sentiment_history.transcripts import TableLayout, TranscriptError
from sentiment_history.transcripts.sources import name_of
from sentiment_history.transcripts.tables.columns import MEANINGS
from sentiment_streams.errors import Refused
from sentiment_streams.records import parse_session_id
from sentiment_streams.settings import Settings, SettingsError, load_settings
from sentiment_streams.settings.engine_builder import build_engine

settings_file = click.Path(exists=True, dir_okay=False, path_type=Path)
config_option = click.option("--config", type=settings_file, help="A TOML settings file.")


class TranscriptPath(click.Path):
    """A file, a folder, a ZIP or `-`. A command that takes one prints the reader's warnings."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        print_logged_warnings()
        return super().convert(value, param, ctx)


transcript_path = TranscriptPath(allow_dash=True, readable=False, path_type=Path)

conversation_option = click.option(
    "--conversation", metavar="ID", help="Take only the conversation with this id or title."
)


class SessionId(click.ParamType):
    name = "session"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return parse_session_id(value)
        except Refused as error:
            self.fail(str(error), param, ctx)


def _column(given: str) -> tuple[str, str]:
    meaning, _, name = given.partition("=")
    if meaning.strip().lower() not in MEANINGS or not name.strip():
        raise ValueError(f"write MEANING=NAME, where MEANING is one of {', '.join(MEANINGS)}")
    return meaning.strip().lower(), name


def table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that explain a table. It gets them as one `table`.

    That also has the settings' sources, so the command needs `config_option`.
    """

    @click.option(
        "--column",
        type=_column,
        multiple=True,
        metavar="MEANING=NAME",
        help="The column, or a path such as author.type, for "
        f"{', '.join(MEANINGS[:-1])} or {MEANINGS[-1]}.",
    )
    @click.option("--person", multiple=True, metavar="SENDER", help="A sender who is the person.")
    @click.option("--assistant", multiple=True, metavar="SENDER", help="An agent or a bot.")
    @click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2026.")
    @wraps(command)
    def with_table(
        column: tuple[tuple[str, str], ...],
        person: tuple[str, ...],
        assistant: tuple[str, ...],
        date_order: str | None,
        **others: Any,
    ) -> None:
        day_first = None if date_order is None else date_order == "dmy"
        sources = () if column else tuple(settings_from(others["config"]).sources)
        command(table=TableLayout(column, person, assistant, day_first, sources=sources), **others)

    return with_table


def nothing_found(file: Path, conversation: str | None) -> TranscriptError:
    if conversation is None:
        return TranscriptError(name_of(file), "no messages found")
    return TranscriptError(name_of(file), f"no conversation has the id or title {conversation!r}")


def settings_from(config: Path | None, **flags: Any) -> Settings:
    try:
        return load_settings(config, **flags)
    except SettingsError as error:
        raise click.ClickException(str(error)) from None


def engine_from(settings: Settings, calibrated: bool = True) -> Engine:
    """The configured engine. An extractor that fails is reported once, and left out."""
    reported: set[str] = set()

    def report(name: str, error: Exception) -> None:
        if name not in reported:
            reported.add(name)
            log_failure(name, error)

    try:
        return build_engine(settings, report, calibrated=calibrated)
    except SettingsError as error:
        raise click.ClickException(str(error)) from None

"""`sentiment analyze`: read conversations from a file, with no service."""

import shutil
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import click

from sentiment_cli.options import (
    config_option,
    conversation_option,
    engine_from,
    nothing_found,
    settings_from,
    transcript_path,
)
from sentiment_cli.playback import Analysis, analyse
from sentiment_cli.terminal import echo_lines, json_line, progress_bar
from sentiment_cli.transcripts import NotATranscript, TranscriptError, only, read_entries
from sentiment_cli.views.summary import SummaryLine, summary_table
from sentiment_cli.views.turn_by_turn import turn_by_turn
from sentiment_engine import Engine
from sentiment_streams.extras import how_to_add


def _picture(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".png", ".svg"):
        raise click.BadParameter("the name must end in .png or .svg")
    return path


@click.command()
@click.argument("file", type=transcript_path)
@click.option("--json", "as_json", is_flag=True, help="Print {state, strategy} as of the end.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_picture,
    metavar="OUT.png|OUT.svg",
    help="Also draw the dimensions and strategies.",
)
@conversation_option
@config_option
def command(
    file: Path, as_json: bool, plot: Path | None, conversation: str | None, config: Path | None
) -> None:
    """Read a conversation turn by turn, with the reasons.

    FILE is a transcript, a folder of them, a ChatGPT export, or - for standard input. Several
    conversations give one line each.
    """
    engine = engine_from(settings_from(config))
    is_folder = file.is_dir()
    failures: list[TranscriptError] = []
    try:
        with progress_bar("Reading", always=is_folder) as advance:
            turns = only(read_entries(file, advance, failures.append), conversation)
            analyses = analyse(turns, engine, detailed=bool(plot) or not as_json)
            first = list(islice(analyses, 2))
            if not first:
                raise nothing_found(file, conversation)
            if len(first) == 1 and (plot or conversation or not is_folder):
                lines = _one(first[0], engine, as_json, plot)
            elif plot:
                raise click.UsageError(
                    "--plot draws one conversation: name it with --conversation."
                )
            else:
                lines = _many(chain(first, analyses), as_json)
        echo_lines(lines)
    finally:
        broken = [failure for failure in failures if not isinstance(failure, NotATranscript)]
        if len(failures) > len(broken):
            click.echo(f"Files with no messages, skipped: {len(failures) - len(broken)}", err=True)
        for failure in broken:
            failure.show()
    if broken:
        raise click.ClickException(f"{len(broken)} of the files could not be read to the end.")


def _one(analysis: Analysis, engine: Engine, as_json: bool, plot: Path | None) -> Iterable[str]:
    if plot:
        _plot(analysis, engine, plot)
    if as_json:
        return [_json(analysis)]
    width = shutil.get_terminal_size((120, 24)).columns
    return turn_by_turn(
        analysis.moments or [], analysis.window.read(), engine.config.timezone, width
    )


def _many(analyses: Iterator[Analysis], as_json: bool) -> Iterable[str]:
    """Read on to the end here, so that nothing is printed across the progress bar."""
    if as_json:
        return [_json(analysis, id=analysis.thread.id) for analysis in analyses]
    return summary_table([SummaryLine.of(analysis) for analysis in analyses])


def _json(analysis: Analysis, **more: str) -> str:
    reading = analysis.window.read()
    return json_line({**more, "state": reading.state, "strategy": reading.strategy})


def _plot(analysis: Analysis, engine: Engine, path: Path) -> None:
    if not analysis.moments:
        raise click.ClickException("There is nothing to plot: no message is a person's.")
    try:
        from sentiment_cli.views.plot import save_plot
    except ModuleNotFoundError:
        raise click.ClickException(f"Plots need matplotlib. {how_to_add('plot')}") from None
    try:
        save_plot(path, analysis.thread.title, analysis.moments, engine.thresholds)
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}") from None

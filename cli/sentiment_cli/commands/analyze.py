"""`sentiment analyze`: read conversations from a file, with no service."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice
from pathlib import Path

import click

from sentiment_cli.options import (
    config_option,
    conversation_option,
    engine_from,
    nothing_found,
    settings_file,
    settings_from,
    table_options,
    transcript_path,
)
from sentiment_cli.terminal import echo_lines, json_line, progress_bar
from sentiment_cli.views.changed_turns import changed_turns
from sentiment_cli.views.problems import show_problems
from sentiment_cli.views.summary import SummaryLine, summary_table
from sentiment_cli.views.turn_by_turn import turn_by_turn
from sentiment_engine import Engine
from sentiment_history.calibration.backtest import Backtest, backtest
from sentiment_history.conversation_summary import ConversationSummary, FirstThread
from sentiment_history.scoring import play, scored_turns
from sentiment_history.transcripts import Entry, ProblemLog, TableLayout, only, read_entries
from sentiment_streams.extras import how_to_add


def _picture(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".png", ".svg"):
        raise click.BadParameter("the name must end in .png or .svg")
    return path


@click.command()
@click.argument("file", type=transcript_path)
@click.option("--json", "as_json", is_flag=True, help="Print the last reading, and all alerts.")
@click.option("--turns", is_flag=True, help="Print a line of JSON for each of the person's turns.")
@click.option(
    "--against",
    type=settings_file,
    metavar="OTHER.toml",
    help="List the turns whose strategy would change under these settings.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_picture,
    metavar="OUT.png|OUT.svg",
    help="Also draw the dimensions and strategies.",
)
@conversation_option
@table_options
@config_option
def command(
    file: Path,
    as_json: bool,
    turns: bool,
    against: Path | None,
    plot: Path | None,
    conversation: str | None,
    table: TableLayout,
    config: Path | None,
) -> None:
    """Read a conversation turn by turn, with the reasons.

    FILE is a transcript, an export, a table, a folder or ZIP of them, or - for standard input.
    Several conversations give one line each, with the most setbacks first.
    """
    if sum(map(bool, (turns, against, plot))) > 1:
        raise click.UsageError("Give only one of --turns, --against and --plot.")
    engine = engine_from(settings_from(config))
    other = engine_from(settings_from(against)) if against else None
    is_folder, problems = file.is_dir(), ProblemLog()
    # Turns are printed as they are read, and would cross a bar on the same screen.
    bar = nullcontext() if turns and sys.stdout.isatty() else progress_bar("Reading", is_folder)
    lines: Iterable[str] = ()
    try:
        with bar as advance:
            entries = only(read_entries(file, advance, problems, table), conversation)
            first = list(islice(entries, 1))
            if not first and problems.broken:
                raise click.exceptions.Exit(1)  # The causes are printed below.
            if not first and (conversation or not turns):
                raise nothing_found(file, conversation)
            entries = chain(first, entries)
            if turns:
                echo_lines(_turns(entries, engine))
            elif other:
                lines = _changes(backtest(entries, engine, other), str(against), as_json)
            else:
                lines = _readings(entries, engine, as_json, plot, is_folder and not conversation)
        echo_lines(lines)
    finally:
        show_problems(problems)
    if broken := len(problems.broken):
        raise click.ClickException(f"{broken} of the files could not be read to the end.")


def _turns(entries: Iterable[Entry], engine: Engine) -> Iterator[str]:
    any_turn = False
    for scored in scored_turns(entries, engine):
        entry, reading = scored.entry, scored.reading
        if entry.message:
            any_turn = True
            turn = {
                "conversation": entry.thread.id,
                "timestamp": entry.timestamp,
                "text": entry.message.content,
                "state": reading.state,
                "strategy": reading.strategy,
                "hint": reading.hint,
                "alerts": scored.alerts,
            }
            yield json_line(turn)
    if not any_turn:
        click.echo("No turn holds a person's words.", err=True)


def _changes(result: Backtest, other_name: str, as_json: bool) -> Iterable[str]:
    return [json_line(result)] if as_json else changed_turns(result, other_name, _width())


def _readings(
    entries: Iterable[Entry], engine: Engine, as_json: bool, plot: Path | None, as_list: bool
) -> Iterable[str]:
    """Read on to the end here, so that nothing is printed across the progress bar."""
    start = partial(ConversationSummary, first=FirstThread(keeps_turns=bool(plot) or not as_json))
    summaries = play(entries, engine, start)
    first = list(islice(summaries, 2))
    if len(first) == 1 and (plot or not as_list):
        return _one(first[0], engine, as_json, plot)
    if plot:
        raise click.UsageError("--plot draws one conversation: name it with --conversation.")
    if as_json:
        return [_json(each, id=each.thread.id) for each in chain(first, summaries)]
    spoken = [SummaryLine.of(each) for each in chain(first, summaries) if each.turns]
    return summary_table(spoken, engine.config.timezone)


def _one(
    summary: ConversationSummary, engine: Engine, as_json: bool, plot: Path | None
) -> Iterable[str]:
    if plot:
        _plot(summary, engine, plot)
    if as_json:
        return [_json(summary)]
    return turn_by_turn(summary.read_turns, summary.window.read(), engine, _width())


def _json(summary: ConversationSummary, **more: str) -> str:
    reading = summary.window.read()
    alerts = [alert._asdict() for alert in summary.alerts]
    fields = {"state": reading.state, "strategy": reading.strategy, "alerts": alerts}
    return json_line({**more, **fields})


def _width() -> int:
    return shutil.get_terminal_size((120, 24)).columns


def _plot(summary: ConversationSummary, engine: Engine, path: Path) -> None:
    if not summary.read_turns:
        raise click.ClickException("There is nothing to plot: no message is a person's.")
    try:
        from sentiment_cli.views.plot import save_plot
    except ModuleNotFoundError:
        raise click.ClickException(f"Plots need matplotlib. {how_to_add('plot')}") from None
    try:
        save_plot(path, summary.thread.title, summary.read_turns, engine.thresholds)
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}") from None

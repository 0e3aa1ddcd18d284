"""`sentiment report`: where the assistant went wrong in past chats, and what to tell it."""

import os
import re
import sys
import webbrowser
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from io import BytesIO
from pathlib import Path

import click

from sentiment_cli.options import (
    config_option,
    engine_from,
    settings_from,
    table_options,
    transcript_path,
)
from sentiment_cli.terminal import echo_lines, json_line, progress_bar
from sentiment_cli.views.problems import show_problems
from sentiment_engine import Engine, to_zone
from sentiment_history.report.collecting import collect, dialogues_in
from sentiment_history.report.coverage import Coverage
from sentiment_history.report.dialogues import Dialogue
from sentiment_history.report.findings import Findings, whole_turn
from sentiment_history.report.page import render
from sentiment_history.transcripts import Entry, ProblemLog, TableLayout, TranscriptError
from sentiment_history.transcripts.discovery import find_transcripts
from sentiment_history.transcripts.in_parallel import digest_files
from sentiment_streams.printable import plain
from sentiment_streams.private_files import private_draft

_AGE = re.compile(r"(\d{1,4}) ?(h|hours?|d|days?|w|weeks?)")
_AGE_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


@click.command()
@click.argument("paths", nargs=-1, type=transcript_path, metavar="[PATH]...")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Where to write the page. By default, report.html in the data folder.",
)
@click.option("--since", metavar="WHEN", help="Only turns since 2026-03-01, 30d, 2w or 12h.")
@click.option("--no-words", is_flag=True, help="Leave out text, titles and paths, for sharing.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@click.option("--no-open", is_flag=True, help="Do not open the page in a browser.")
@table_options
@config_option
def command(
    paths: tuple[Path, ...],
    output: Path | None,
    since: str | None,
    no_words: bool,
    as_json: bool,
    no_open: bool,
    table: TableLayout,
    config: Path | None,
) -> None:
    """Write a page that shows where the assistant went wrong, and what you keep telling it.

    PATH is a transcript, a folder of them or an export. With none, this account's transcripts
    are found for every assistant that is supported.
    """
    settings = settings_from(config)
    engine = engine_from(settings)
    zone = to_zone(engine.config.timezone) if engine.config.timezone else None
    coverage = Coverage(since=None if since is None else _since_ms(since, zone))
    if output:
        _check_output(output, paths)

    findings = Findings(_read(paths, table, engine, coverage), coverage, zone, words=not no_words)
    if not as_json:
        # Not the working folder, where the next `git add .` would publish people's words.
        page = output or settings.data_dir / "report.html"
        _write(page, render(findings))
        echo_lines(_outcome(findings, page))
        if not no_open and _can_show_a_page():
            webbrowser.open(page.resolve().as_uri())
    elif output and output.suffix == ".json":
        _write(output, [json_line(findings.document(whole_turn)), "\n"])
    else:
        if output:
            _write(output, render(findings))
        echo_lines([json_line(findings.document(whole_turn))])


def _since_ms(since: str, zone: tzinfo | None) -> int:
    try:
        if age := _AGE.fullmatch(since.strip().lower()):
            start = datetime.now(zone) - int(age[1]) * _AGE_UNITS[age[2][0]]
        else:
            start = datetime.fromisoformat(since.strip())
        return max(1, round(start.replace(tzinfo=start.tzinfo or zone).timestamp() * 1000))
    except (ValueError, OverflowError):
        raise click.BadParameter(
            "give a date such as 2026-03-01, or an age such as 12h, 30d or 2w", param_hint="--since"
        ) from None


def _check_output(output: Path, paths: Iterable[Path]) -> None:
    if str(output) == "-" or output.is_symlink() or (output.exists() and not output.is_file()):
        raise click.BadParameter("it must be an ordinary file", param_hint="--output")
    # A page or the findings may lie among the transcripts, and be written again.
    is_read = any(output.resolve().is_relative_to(path.resolve()) for path in paths)
    if is_read and output.exists() and not _is_a_report(output):
        raise click.BadParameter("it would replace one of the transcripts", param_hint="--output")


def _is_a_report(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as opened:
        return file.suffix == ".html" or b'"sentiment-report"' in opened.read(40)
    return False


def _read(
    paths: tuple[Path, ...], table: TableLayout, engine: Engine, coverage: Coverage
) -> list[Dialogue]:
    problems = ProblemLog()

    def digest(entries: Iterator[Entry]) -> list[Dialogue]:
        return dialogues_in(entries if paths else _forgiving(entries, problems), engine)

    with progress_bar("Reading", always=not paths) as advance:
        dialogues = digest_files(paths or _discover(coverage), digest, advance, problems, table)
    show_problems(problems)
    coverage.files_passed_over = problems.passed_over
    coverage.files_broken, coverage.parts_damaged = len(problems.broken), len(problems.damage)
    coverage.problems = [each.message for each in (*problems.broken, *problems.damage)]
    return collect(dialogues, coverage)


def _discover(coverage: Coverage) -> list[Path]:
    found = find_transcripts()
    coverage.searched_hosts = {host: len(files) for host, files in found.items()}
    everything = [file for files in found.values() for file in files]
    recent = [file for file in everything if not _is_older(file, coverage.since)]
    coverage.files_before_since = len(everything) - len(recent)
    return recent


def _forgiving(entries: Iterator[Entry], problems: ProblemLog) -> Iterator[Entry]:
    """The reader refuses a lone file that it cannot read, but nobody asked for this one."""
    try:
        yield from entries
    except TranscriptError as problem:
        problems(problem)


def _is_older(file: Path, since_ms: int | None) -> bool:
    try:
        return since_ms is not None and file.stat().st_mtime * 1000 < since_ms
    except OSError:
        return False  # The reader will name it.


def _write(path: Path, pieces: Iterable[str]) -> None:
    data = BytesIO()
    # JSON lets a transcript hold half of a surrogate pair, which UTF-8 cannot.
    data.writelines(piece.encode(errors="replace") for piece in pieces)
    try:
        with private_draft(path, data.getvalue()) as draft:
            draft.replace(path)
    except OSError as error:
        raise click.ClickException(f"Cannot write {plain(str(path))}: {error.strerror}.") from None


def _outcome(findings: Findings, page: Path) -> Iterator[str]:
    if hosts := findings.coverage.searched_hosts:
        yield f"Files found: {', '.join(f'{host} {files:,}' for host, files in hosts.items())}."
    yield from findings.coverage.omissions()
    overall = findings.summary.overall
    if overall.turns:
        yield (
            f"Conversations: {overall.conversations:,}. Turns: {overall.turns:,}. "
            f"With friction: {overall.rates['friction'].count:,}."
        )
    else:
        yield "No turns of yours were found."
    yield f"Wrote {plain(str(page))}"
    if findings.words and overall.turns:
        yield "It holds people's words, so only you can read it. Use --no-words for one to share."


def _can_show_a_page() -> bool:
    """Without a desktop, `webbrowser` would start a text browser, which cannot run the page."""
    has_desktop = sys.platform != "linux" or any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    )
    return sys.stdout.isatty() and has_desktop

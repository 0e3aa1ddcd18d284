"""`sentiment report`: where the assistant went wrong in past chats, and what to tell it."""

import gc
import os
import sys
import webbrowser
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import time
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
from sentiment_cli.times import parse_time, zone_of
from sentiment_cli.views.comparison import comparison_table
from sentiment_cli.views.problems import show_problems
from sentiment_engine import Engine
from sentiment_history.adopted_rules import RuleStore
from sentiment_history.report import digest, turn_events
from sentiment_history.report.chats import Chat
from sentiment_history.report.findings import Findings, whole_turn
from sentiment_history.report.projects import resolve_project
from sentiment_history.report.recording import record_chats
from sentiment_history.report.selection import Coverage, select
from sentiment_history.report.summary import SETBACKS
from sentiment_history.transcripts import Entry, ProblemLog, TableLayout, TranscriptError
from sentiment_history.transcripts.discovery import find_transcripts
from sentiment_history.transcripts.in_parallel import digest_files
from sentiment_streams.printable import plain
from sentiment_streams.private_files import private_draft


@click.command()
@click.argument("paths", nargs=-1, type=transcript_path, metavar="[PATH]...")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Where to write. By default the page is report.html in the data folder.",
)
@click.option("--since", metavar="WHEN", help="Only turns since 2026-03-01, 30d, 2w or 12h.")
@click.option("--until", metavar="WHEN", help="Only turns up to and including this date or age.")
@click.option(
    "--project",
    "projects",
    multiple=True,
    metavar="PROJECT",
    help="Only this project: a name, a path, or `.` for this folder's. Repeatable.",
)
@click.option(
    "--exclude-project",
    "excluded",
    multiple=True,
    metavar="PROJECT",
    help="Leave out this project. Repeatable.",
)
@click.option("--by", metavar="LABEL", help="Print setback rates by this label of the messages.")
@click.option("--digest", "as_digest", is_flag=True, help="Print your turns for an assistant.")
@click.option(
    "--digest-size",
    type=click.IntRange(min=digest.FEWEST_KILOBYTES),
    default=digest.DEFAULT_KILOBYTES,
    show_default=True,
    metavar="KB",
    help="The digest's size limit.",
)
@click.option("--no-words", is_flag=True, help="Leave out text, titles and paths, for sharing.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@click.option("--no-open", is_flag=True, help="Do not open the page in a browser.")
@table_options
@config_option
def command(
    paths: tuple[Path, ...],
    output: Path | None,
    since: str | None,
    until: str | None,
    projects: tuple[str, ...],
    excluded: tuple[str, ...],
    by: str | None,
    as_digest: bool,
    digest_size: int,
    no_words: bool,
    as_json: bool,
    no_open: bool,
    table: TableLayout,
    config: Path | None,
) -> None:
    """Write a page that shows where the assistant went wrong, and what you keep telling it.

    PATH is a transcript, a folder of them or an export. With --by it can also be a dump of turn
    events. With no PATH, this account's transcripts are found for every supported assistant.
    """
    if as_digest and (as_json or no_words or by):
        raise click.UsageError("--digest cannot be combined with --json, --no-words or --by.")
    if output:
        _check_output(output, paths)
    settings = settings_from(config)
    engine = engine_from(settings)
    gc.freeze()  # The lexicon is most of the heap, and each collection would walk all of it.
    gc.set_threshold(100_000)  # Nearly all that is made from here on is kept, too.
    zone = zone_of(engine)
    coverage = Coverage(
        since=None if since is None else parse_time(since, zone, "--since"),
        until=None if until is None else parse_time(until, zone, "--until", time.max),
    )
    if coverage.since and coverage.until and coverage.since > coverage.until:
        raise click.BadParameter("it is earlier than --since", param_hint="--until")
    is_dump = bool(by and paths) and all(map(turn_events.is_dump, paths))
    rules = [] if as_digest or is_dump else RuleStore(settings.data_dir).read()
    chats = select(
        _read(paths, is_dump, table, engine, by, coverage),
        coverage,
        [*map(resolve_project, projects)],
        [*map(resolve_project, excluded)],
        read_unopened=lambda: _read_unopened(table, engine, coverage),
    )
    if as_digest:
        _show_digest(digest.digest(chats, zone, digest_size * 1000), output)
        return

    findings = Findings(chats, coverage, zone, rules, by, words=not is_dump, anonymous=no_words)
    if by and chats and all(group.name is None for group in findings.summary.by[by]):
        raise click.ClickException(plain(f"No turn has a label named {by!r}."))
    if as_json and output and output.suffix == ".json":
        _write(output, [json_line(findings.document(whole_turn)), "\n"])
    elif as_json or by:
        if output:
            _write_page(output, findings)
        echo_lines(
            [json_line(findings.document(whole_turn))] if as_json else comparison_table(findings)
        )
    else:
        # Not the working folder, where the next `git add .` would publish people's words.
        page = output or settings.data_dir / ("shared-report.html" if no_words else "report.html")
        _write_page(page, findings)
        echo_lines(_outcome(findings, page))
        if not no_open and _can_show_a_page():
            webbrowser.open(page.resolve().as_uri())


def _check_output(output: Path, paths: Iterable[Path]) -> None:
    if str(output) == "-" or output.is_symlink() or (output.exists() and not output.is_file()):
        raise click.BadParameter("it must be an ordinary file", param_hint="--output")
    # An earlier report may lie among the transcripts, and may be replaced.
    is_read = any(output.resolve().is_relative_to(path.resolve()) for path in paths)
    if is_read and output.exists() and not _is_a_report(output):
        raise click.BadParameter("it would replace one of the transcripts", param_hint="--output")


def _is_a_report(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as opened:
        start = opened.read(40).decode(errors="replace")
        is_digest = start.startswith(digest.FIRST_LINE)
        return file.suffix == ".html" or is_digest or '"sentiment-report"' in start
    return False


def _read(
    paths: tuple[Path, ...],
    is_dump: bool,
    table: TableLayout,
    engine: Engine,
    label: str | None,
    coverage: Coverage,
) -> list[Chat]:
    problems = ProblemLog()

    def record(entries: Iterator[Entry]) -> list[Chat]:
        return record_chats(entries if paths else _forgiving(entries, problems), engine, label)

    try:
        if is_dump:
            frustrated_from = engine.thresholds["frustration"]["enter"]
            chats = turn_events.read_dumps(paths, label, frustrated_from, coverage, problems)
        else:
            with progress_bar("Reading", always=not paths) as advance:
                chats = digest_files(paths or _discover(coverage), record, advance, problems, table)
    finally:
        show_problems(problems)  # They may explain why nothing was found.
    coverage.files_passed_over = problems.passed_over
    coverage.files_broken, coverage.parts_damaged = len(problems.broken), len(problems.damage)
    coverage.problems = [each.message for each in (*problems.broken, *problems.damage)]
    return chats


def _read_unopened(table: TableLayout, engine: Engine, coverage: Coverage) -> list[Chat]:
    """The report does not cover these files, so their damage is not shown."""
    if not coverage.files_before_since:
        return []
    found = find_transcripts().values()
    older = [file for files in found for file in files if _is_older(file, coverage.since)]
    problems = ProblemLog()

    def record(entries: Iterator[Entry]) -> list[Chat]:
        return record_chats(_forgiving(entries, problems), engine)

    with progress_bar("Looking for the project", always=True) as advance:
        return digest_files(older, record, advance, problems, table)


def _discover(coverage: Coverage) -> list[Path]:
    found = find_transcripts()
    coverage.searched_hosts = {host: len(files) for host, files in found.items()}
    everything = [file for files in found.values() for file in files]
    recent = [file for file in everything if not _is_older(file, coverage.since)]
    coverage.files_before_since = len(everything) - len(recent)
    return recent


def _forgiving(entries: Iterator[Entry], problems: ProblemLog) -> Iterator[Entry]:
    """The reader raises if its only file is unreadable, but the person did not name this one."""
    try:
        yield from entries
    except TranscriptError as problem:
        problems(problem)


def _is_older(file: Path, since_ms: int | None) -> bool:
    try:
        return since_ms is not None and file.stat().st_mtime * 1000 < since_ms
    except OSError:
        return False  # The reader will name it.


def _show_digest(lines: Iterable[str], output: Path | None) -> None:
    if output:
        _write(output, (f"{line}\n" for line in lines))
        lines = [digest.FIRST_LINE, f"Read all of it in {plain(str(output))}", digest.LAST_LINE]
    echo_lines(lines)


def _write_page(path: Path, findings: Findings) -> None:
    from sentiment_history.report.page import render  # Only the page needs Jinja.

    _write(path, render(findings))


def _write(path: Path, pieces: Iterable[str]) -> None:
    try:
        with private_draft(path, b"") as draft:
            # JSON lets a transcript hold half of a surrogate pair, which UTF-8 cannot.
            with draft.open("w", encoding="utf-8", errors="replace") as file:
                file.writelines(pieces)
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
            f"Setbacks: {overall.rates[SETBACKS].count:,}."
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

"""Reads paths entry by entry, telling each file's format by its content."""

import io
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TextIO, cast

from sentiment_history.transcripts.entries import Entry, Thread
from sentiment_history.transcripts.file_state import FileState
from sentiment_history.transcripts.formats import cursor, specstory
from sentiment_history.transcripts.formats.csv_table import read_csv
from sentiment_history.transcripts.json_reader import JsonReader
from sentiment_history.transcripts.json_values import JsonValues
from sentiment_history.transcripts.openclaw_store import STORE_NAME, stored_sessions
from sentiment_history.transcripts.problems import (
    NOT_UTF_8,
    NotATranscript,
    ProblemListener,
    TranscriptError,
    warn_or_raise,
)
from sentiment_history.transcripts.sources import Source, find_sources, name_of, stem_of
from sentiment_history.transcripts.table_layout import DEFAULT_LAYOUT, TableLayout
from sentiment_streams.clock import now_ms
from sentiment_streams.records.stray_times import LOOK_AHEAD, believable_time

ProgressListener = Callable[[int, int], None]
"""Is told how many bytes have been read, and of how many (0 when that is unknown)."""

_ENTRIES_PER_REPORT = 256
_BUFFER_BYTES = 256 * 1024
_TEXT_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
_OPENS_AS_JSON = re.compile(
    rb"""(?:\xef\xbb\xbf|[\s\0])*+(?:\{\s*+(?:["'}/]|$)|\[\s*+(?:[\[\]{/]|$))"""
)
# Below a damaged first line, a comment or a Markdown fence.
_GOES_ON_AS_JSON = re.compile(rb'[^\n]*+\n(?:\{"|\[?\s*+\{\s*+")')
_NAMED_AS_JSON = re.compile(r"\.(?:nd)?jsonl?\b", re.IGNORECASE)


def read_entries(
    paths: Path | str | Sequence[Path | str],
    on_progress: ProgressListener | None = None,
    on_problem: ProblemListener | None = None,
    table: TableLayout = DEFAULT_LAYOUT,
) -> Iterator[Entry]:
    """Stream files, folders, ZIPs or `-`.

    `on_problem` is called for each damaged part, and for each broken or unrelated file that is
    one of several, and the reading then goes on. By default, damage is logged as a warning and a
    broken file raises `TranscriptError`.
    """
    named = [Path(each) for each in ([paths] if isinstance(paths, Path | str) else paths)]
    with find_sources(named) as sources:
        listener = on_problem or warn_or_raise
        recognised = yield from read_sources(sources, on_progress, listener, table)
    if not recognised and len(named) == 1:
        raise NotATranscript(name_of(named[0]))


def read_sources(
    sources: list[Source],
    on_progress: ProgressListener | None,
    on_problem: ProblemListener,
    table: TableLayout,
) -> Generator[Entry, None, bool]:
    """Returns whether any of them was in a known format."""
    done, total, recognised = 0, sum(source.size for source in sources), False
    for source in sources:
        try:
            if source.open_raw is None:
                raise NotATranscript(source.name)
            with source.open() as (stream, position):
                entries = read_stream(source.name, stream, source.stem, on_problem, table)
                for count, entry in enumerate(entries):
                    if on_progress and not count % _ENTRIES_PER_REPORT:
                        on_progress(done + position(), total)
                    yield entry
            recognised = True
        except TranscriptError as problem:
            if not source.among_others:
                raise
            recognised |= not isinstance(problem, NotATranscript)
            on_problem(problem)
        done += source.size
    return recognised


def read_stream(
    name: str,
    stream: IO[bytes],
    stem: str | None = None,
    on_problem: ProblemListener = warn_or_raise,
    table: TableLayout = DEFAULT_LAYOUT,
) -> Iterator[Entry]:
    """Read one open file, and close it."""
    file = FileState(name, stem or stem_of(name), table)
    buffered: io.BufferedReader = io.BufferedReader(cast("Any", stream), _BUFFER_BYTES)
    try:
        yield from _with_believable_times(_parse(file, buffered))
    finally:
        for resource in (*file.resources, buffered):
            resource.close()
    file.report_problems(on_problem)


def _parse(file: FileState, stream: io.BufferedReader) -> Iterator[Entry]:
    head = stream.peek()
    if file.name.endswith(STORE_NAME):
        return JsonReader(file).read(stored_sessions(file))
    if cursor.TEXT_MARK.match(head):
        return _from_text(file, stream, cursor.read_cursor_text)
    if _is_json(file.name, head):
        return JsonReader(file).read(JsonValues(file, stream))
    read = specstory.read_specstory if specstory.MARK.search(head) else read_csv
    return _from_text(file, stream, read)


def _is_json(name: str, head: bytes) -> bool:
    if name.lower().endswith(".md"):
        return False
    if _OPENS_AS_JSON.match(head) or _GOES_ON_AS_JSON.match(head):
        return True
    return _NAMED_AS_JSON.search(name) is not None and b'{"' in head


def _from_text(
    file: FileState, stream: IO[bytes], read: Callable[[FileState, TextIO], Iterator[Entry]]
) -> Iterator[Entry]:
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    file.resources.add(text)
    try:
        yield from read(file, text)
    except UnicodeDecodeError:
        was_meant = file.is_recognised or Path(file.name).suffix.lower() in _TEXT_SUFFIXES
        raise (TranscriptError if was_meant else NotATranscript)(file.name, NOT_UTF_8) from None


def _with_believable_times(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Correct each time that leaps ahead of the few entries that follow it."""
    now = now_ms()
    ahead: deque[Entry] = deque()
    for entry in entries:
        ahead.append(entry)
        if len(ahead) > LOOK_AHEAD:
            yield _correct_time(ahead.popleft(), ahead, now)
    while ahead:
        yield _correct_time(ahead.popleft(), ahead, now)


def _correct_time(entry: Entry, ahead: Iterable[Entry], now: int) -> Entry:
    thread = entry.thread
    if entry.timestamp is not None:
        stamp = believable_time(entry.timestamp, thread.latest_ms, _times(thread, ahead), now)
        thread.latest_ms = max(stamp, thread.latest_ms or 0)
        if stamp != entry.timestamp:
            entry.timestamp = stamp
            entry.message = entry.message and replace(entry.message, timestamp=stamp)
    elif entry.is_reset:
        thread.latest_ms = None
    return entry


def _times(thread: Thread, entries: Iterable[Entry]) -> Iterator[int]:
    for entry in entries:
        if entry.thread is thread and entry.timestamp is not None:
            yield entry.timestamp

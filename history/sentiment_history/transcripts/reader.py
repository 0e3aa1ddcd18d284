"""Reads paths entry by entry, telling each file's format by its content."""

import io
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from sentiment_history.transcripts.entries import Entry
from sentiment_history.transcripts.formats import specstory
from sentiment_history.transcripts.formats.csv_table import read_csv
from sentiment_history.transcripts.json_values import JsonValues
from sentiment_history.transcripts.mended_times import without_stray_times
from sentiment_history.transcripts.open_file import OpenFile
from sentiment_history.transcripts.openclaw_store import STORE_NAME, stored_sessions
from sentiment_history.transcripts.problems import (
    NOT_UTF_8,
    NotATranscript,
    ProblemListener,
    TranscriptError,
    warn_or_raise,
)
from sentiment_history.transcripts.sources import Source, find_sources, name_of, stem_of
from sentiment_history.transcripts.table_layout import UNEXPLAINED, TableLayout
from sentiment_history.transcripts.walk import Walk
from sentiment_streams.limits import MAX_ENTRY_CHARACTERS

ProgressListener = Callable[[int, int], None]
"""Hears how many bytes have been read, and of how many (0 when that is unknown)."""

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
    table: TableLayout = UNEXPLAINED,
) -> Iterator[Entry]:
    """Stream files, folders, ZIPs or `-`. `on_problem` hears of each damaged part, and of each
    broken or unrelated file that is one of several. The reading then goes on."""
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
    table: TableLayout = UNEXPLAINED,
) -> Iterator[Entry]:
    file = OpenFile(name, stem or stem_of(name), table)
    buffered: io.BufferedReader = io.BufferedReader(cast("Any", stream), _BUFFER_BYTES)
    yield from without_stray_times(_in_its_format(file, buffered))
    file.close(on_problem)


def _in_its_format(file: OpenFile, stream: io.BufferedReader) -> Iterator[Entry]:
    head = stream.peek()
    if file.name.endswith(STORE_NAME):
        return Walk(file, lambda _: None).through(stored_sessions(file))
    if _is_json(file.name, head):
        values = JsonValues(file, stream)
        return Walk(file, values.line_of).through(values)
    read = specstory.read_specstory if specstory.MARK.search(head) else read_csv
    return _from_text(file, stream, read)


def _is_json(name: str, head: bytes) -> bool:
    if name.lower().endswith(".md"):
        return False
    if _OPENS_AS_JSON.match(head) or _GOES_ON_AS_JSON.match(head):
        return True
    return _NAMED_AS_JSON.search(name) is not None and b'{"' in head


def _from_text(
    file: OpenFile, stream: IO[bytes], read: Callable[[OpenFile, Iterator[str]], Iterator[Entry]]
) -> Iterator[Entry]:
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    try:
        yield from read(file, iter(partial(text.readline, MAX_ENTRY_CHARACTERS), ""))
    except UnicodeDecodeError:
        was_meant = file.is_recognised or Path(file.name).suffix.lower() in _TEXT_SUFFIXES
        raise (TranscriptError if was_meant else NotATranscript)(file.name, NOT_UTF_8) from None
    finally:
        text.detach()  # Or it would close the file, whose position the progress bar still asks.

"""A support desk's rows, as CSV with commas, semicolons, tabs or bars."""

import csv
from collections.abc import Iterator
from typing import TextIO

from sentiment_history.transcripts.entries import Entry, MessageList
from sentiment_history.transcripts.file_state import FileState
from sentiment_history.transcripts.problems import NotATranscript, TranscriptError
from sentiment_history.transcripts.tables.columns import Columns, columns_of
from sentiment_history.transcripts.tables.rows import Rows
from sentiment_streams.errors import Refused

MAX_ROW_CHARACTERS = 8_000_000
"""The csv module needs up to eight bytes for each character of a row."""

_SEPARATORS = ",;\t|"
_LINES_ABOVE_THE_HEADER = 30
_LONGEST_HEADER_CHARACTERS = 20_000


def read_csv(file: FileState, stream: TextIO) -> Iterator[Entry]:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    header_line, separator, names, columns = _header(file, stream)
    rows = Rows(file, MessageList(file.name))
    for cells in _cells(file, stream, separator, header_line):
        if "".join(cells[len(names) :]).strip():
            file.warn(f"has more cells than the header. Quote any text with {separator!r} in it.")
        elif "".join(cells).strip() and cells != names:
            try:
                rows.add(columns, dict(zip(names, cells, strict=False)))
            except Refused as refusal:
                file.warn(str(refusal))
    yield from rows.in_order()


def _cells(file: FileState, stream: TextIO, separator: str, above: int) -> Iterator[list[str]]:
    """Each row, with the file's position kept at its first line."""
    line, room = above, MAX_ROW_CHARACTERS

    def lines() -> Iterator[str]:
        nonlocal room
        while text := stream.readline(room + 1):
            if (room := room - len(text)) < 0:
                cause = f"a row is over the limit of {MAX_ROW_CHARACTERS:,} characters"
                raise TranscriptError(file.name, f"{cause}, or a quotation mark is unpaired", line)
            yield text

    # Strictly, or a quotation mark that never closes would silently swallow the rows below it.
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    file.position = lambda: (line, "")
    while True:
        line, room = above + reader.line_num + 1, MAX_ROW_CHARACTERS
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error:
            last_line = above + reader.line_num
            file.warn(f"a quotation mark is unpaired, so all up to line {last_line} is left out")


def _header(file: FileState, stream: TextIO) -> tuple[int, str, list[str], Columns]:
    """Exports often have a title or a few details above the names of the columns."""
    for number in range(1, _LINES_ABOVE_THE_HEADER + 1):
        line = stream.readline(_LONGEST_HEADER_CHARACTERS).replace("\0", " ")
        for separator in _SEPARATORS:
            names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if (columns := columns_of(tuple(names), file.table)).are_enough:
                _check(file, names, columns, number)
                return number, separator, names, columns
    raise NotATranscript(file.name)


def _check(file: FileState, names: list[str], columns: Columns, line: int) -> None:
    if columns.missing:
        raise TranscriptError(file.name, f"no column is called {columns.missing[0]!r}", line)
    if names.count(columns.text or "") > 1:
        raise TranscriptError(file.name, f"two columns are called {columns.text!r}", line)

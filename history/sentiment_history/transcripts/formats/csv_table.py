"""A support desk's rows, as CSV with commas, semicolons, tabs or bars."""

import csv
from collections.abc import Iterator
from itertools import islice

from sentiment_history.transcripts.entries import Entry, Section
from sentiment_history.transcripts.open_file import OpenFile
from sentiment_history.transcripts.problems import NotATranscript, TranscriptError
from sentiment_history.transcripts.tables.columns import Columns, columns_of
from sentiment_history.transcripts.tables.rows import Rows
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_ENTRY_CHARACTERS

_SEPARATORS = ",;\t|"
_LINES_ABOVE_THE_HEADER = 30
_LONGEST_HEADER_CHARACTERS = 20_000


def read_csv(file: OpenFile, lines: Iterator[str]) -> Iterator[Entry]:
    csv.field_size_limit(MAX_ENTRY_CHARACTERS)
    header_line, separator, names, columns = _header(file, lines)
    rows = Rows(file, Section(file.name))
    for cells in _cells(file, lines, separator, header_line):
        if any(cell.strip() for cell in cells[len(names) :]):
            file.warn(f"has more cells than the header. Quote any text with {separator!r} in it.")
        elif any(cell.strip() for cell in cells) and cells != names:
            try:
                rows.add(columns, dict(zip(names, cells, strict=False)))
            except Refused as refusal:
                file.warn(str(refusal))
    yield from rows.in_order()


def _cells(file: OpenFile, lines: Iterator[str], separator: str, above: int) -> Iterator[list[str]]:
    """Each row, with the file's place kept at its first line."""
    # Strictly, or a quotation mark that never closes would silently swallow the rows below it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above
    file.place = lambda: (line, "")
    while True:
        line = above + reader.line_num + 1
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error:
            last_line = above + reader.line_num
            file.warn(f"a quotation mark is unpaired, so all up to line {last_line} is left out")


def _header(file: OpenFile, lines: Iterator[str]) -> tuple[int, str, list[str], Columns]:
    """Exports often have a title or a few details above the names of the columns."""
    for number, line in enumerate(islice(lines, _LINES_ABOVE_THE_HEADER), 1):
        line = line[:_LONGEST_HEADER_CHARACTERS].replace("\0", " ")
        for separator in _SEPARATORS:
            names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if (columns := columns_of(tuple(names), file.table)).are_enough:
                _check(file, names, columns, number)
                return number, separator, names, columns
    raise NotATranscript(file.name)


def _check(file: OpenFile, names: list[str], columns: Columns, line: int) -> None:
    if columns.unknown:
        raise TranscriptError(file.name, f"no column is called {columns.unknown[0]!r}", line)
    if names.count(columns.text or "") > 1:
        raise TranscriptError(file.name, f"two columns are called {columns.text!r}", line)

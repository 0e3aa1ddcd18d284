"""Gathers a table's rows into conversations, in order of time.

Rows come in any order, and may not fit in memory. So they pass through a private SQLite database,
which spills to a nameless temporary file.
"""

import html
import re
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter

from sentiment_engine.message import ASSISTANT, MACHINE
from sentiment_history.transcripts.entries import Entry, Fields, Section
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.open_file import OpenFile
from sentiment_history.transcripts.problems import NotATranscript, TranscriptError
from sentiment_history.transcripts.tables.columns import Columns
from sentiment_history.transcripts.written_dates import AmbiguousDate, puts_day_first, read_time
from sentiment_streams.errors import Refused
from sentiment_streams.records.fields import checked_content

_SCHEMA = """
CREATE TABLE message (
    conversation, id, parent, title, project, model, role, text, month_first_ms, day_first_ms,
    is_timed
);
CREATE INDEX by_parent ON message (parent) WHERE parent != '';
CREATE INDEX by_id ON message (id) WHERE id != '';
"""
_INSERT = "INSERT INTO message VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
# Where no column names the conversation, a chain of replies is one. It is named by its first row.
_IN_ORDER = """
WITH RECURSIVE chain (id, first_id) AS (
    SELECT id, coalesce(nullif(parent, ''), id) FROM message AS root
    WHERE :by_replies AND id != ''
        AND NOT EXISTS (SELECT 1 FROM message WHERE id = root.parent AND id != '')
    UNION
    SELECT message.id, first_id FROM chain
    JOIN message ON parent = chain.id AND parent != '' AND message.id != ''
)
SELECT
    coalesce(first_id, conversation) AS name,
    iif(:day_first, day_first_ms, month_first_ms) AS time_ms,
    is_timed, role, text, title, project, model
FROM message LEFT JOIN (SELECT id, min(first_id) AS first_id FROM chain GROUP BY id) USING (id)
ORDER BY name, time_ms, message.rowid
"""
_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")
_ENTITY = re.compile(r"&#?\w{2,8};")
_EARLIEST_MS = 100_000_000_000
"""A smaller number is a spreadsheet's count of days, or a date without its dashes."""
_WHO = "is neither a customer nor an agent. Say who is which with --person or --assistant."


class Rows:
    def __init__(self, file: OpenFile, around: Section) -> None:
        """`around` is the list of rows, with the fields beside it."""
        self._file, self._around = file, around
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._by_replies = False
        self._last_times: tuple[int | None, int | None] = (None, None)
        self._day_first = file.table.day_first
        self._doubt: TranscriptError | None = None

    def add(self, columns: Columns, row: Fields) -> None:
        role = self._role(columns, row)
        if role == MACHINE:
            return
        text = self._text(columns, row)
        times = self._times(columns.time_in(row))
        self._last_times = times or self._last_times  # A row with no time keeps its place.
        self._by_replies |= columns.parent_id is not None and columns.conversation is None
        # A list with an id of its own is one conversation, whoever wrote its rows.
        conversation = columns.conversation or (None if self._around.own_id else columns.customer)
        named = (conversation, columns.row_id, columns.parent_id)
        about = (columns.title, columns.project, columns.model)
        cells = [identifier(row.get(name)) if name else "" for name in (*named, *about)]
        self._database.execute(_INSERT, (*cells, role, text, *self._last_times, bool(times)))

    def in_order(self) -> Iterator[Entry]:
        with closing(self._database) as database:
            if self._doubt and self._day_first is None:
                raise self._doubt
            choices = {"by_replies": self._by_replies, "day_first": self._day_first}
            for name, rows in groupby(database.execute(_IN_ORDER, choices), itemgetter(0)):
                builder = EntryBuilder(self._file, {"id": name} if name else self._around.fields)
                for _, time_ms, is_timed, role, text, title, project, model in rows:
                    builder.project, builder.model = project or None, model or None
                    if title:
                        builder.section.fields.setdefault("title", title)
                    say = builder.assistant if role == ASSISTANT else builder.person
                    say([text], time_ms if is_timed else None)
                    yield from self._file.take_entries()

    def _role(self, columns: Columns, row: Fields) -> str:
        file = self._file
        if role := columns.role_in(row, file.table):
            file.is_recognised = True
            return role
        cause = f"{columns.senders[0]}: {_WHO}"
        file.verdict = file.verdict or NotATranscript(file.name, *file.describe(cause))
        raise Refused(cause)

    def _text(self, columns: Columns, row: Fields) -> str:
        try:
            if columns.text not in row:
                raise ValueError("is missing")
            cell = row[columns.text]
            text = checked_content(str(cell) if type(cell) is int else cell)
        except ValueError as error:
            raise Refused(f"{columns.text}: {error}") from None
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)

    def _times(self, cell: object) -> tuple[int, int] | None:
        """The time if the month comes first, and if the day does. Another row may settle which."""
        try:
            times = self._both_times(cell)
            if times and times[0] < _EARLIEST_MS:
                raise ValueError("timestamp is a bare number. Write it as 2026-03-09T10:00:00Z.")
        except ValueError as error:
            self._file.warn_of_time(error)
            return None
        if self._day_first is None:
            self._day_first = puts_day_first(cell)
        return times

    def _both_times(self, cell: object) -> tuple[int, int] | None:
        file = self._file
        try:
            time = read_time(cell, file.table.day_first)
        except AmbiguousDate as doubt:
            self._doubt = self._doubt or TranscriptError(file.name, *file.describe(str(doubt)))
            return read_time(cell, False) or 0, read_time(cell, True) or 0
        return None if time is None else (time, time)


def identifier(cell: object) -> str:
    """A name or an id, the same however a spreadsheet or a data frame has saved it."""
    if isinstance(cell, dict):
        cell = cell.get("$oid") or cell.get("id")
    if cell is None or cell != cell:  # A data frame writes NaN for a blank.
        return ""
    text = unicodedata.normalize("NFC", str(cell).strip()).encode(errors="replace").decode()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text

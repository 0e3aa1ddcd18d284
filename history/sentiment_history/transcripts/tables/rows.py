"""Groups a table's rows into conversations, in order of time.

Rows come in any order, and may not fit in memory. So they pass through a private SQLite database,
which spills to a nameless temporary file.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter

from msgspec import json

from sentiment_engine import Message
from sentiment_engine.message import ASSISTANT, MACHINE, USER
from sentiment_history.transcripts.dates import AmbiguousDate, puts_day_first, read_time
from sentiment_history.transcripts.entries import Entry, Fields, MessageList
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.file_state import FileState
from sentiment_history.transcripts.problems import NotATranscript, TranscriptError
from sentiment_history.transcripts.tables.columns import Columns, columns_of, may_be_staff
from sentiment_history.transcripts.tables.support_desks import with_usual_columns
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_LABEL_LENGTH
from sentiment_streams.records.bodies import new_text
from sentiment_streams.records.fields import checked_content, text_of

_SCHEMA = """
CREATE TABLE message (
    conversation, id, parent, title, project, model, labels, month_first_ms, day_first_ms,
    role, text, message_id
);
CREATE INDEX by_parent ON message (parent) WHERE parent != '';
CREATE INDEX by_id ON message (id) WHERE id != '';
"""
_INSERT = "INSERT INTO message VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_IDS_REPEAT_ACROSS_CUSTOMERS = """
SELECT 1 FROM message WHERE id != '' GROUP BY id HAVING count(DISTINCT conversation) > 1
"""
_PREFIX_IDS_WITH_CUSTOMER = """
UPDATE message SET
    id = iif(id = '', '', conversation || '#' || id),
    parent = iif(parent = '', '', conversation || '#' || parent)
"""
_CHAINS_SHARE_AN_ID = """
SELECT 1 FROM message WHERE id != '' AND parent = '' GROUP BY id, role
HAVING count(DISTINCT text) > 1
"""
# Where no column names the conversation, a chain of replies is one. It is named by its first row.
_IN_ORDER = """
WITH RECURSIVE chain (id, first_id) AS (
    SELECT id, coalesce(nullif(parent, ''), id) FROM message AS root
    WHERE :by_replies AND id != ''
        AND NOT EXISTS (SELECT 1 FROM message WHERE id = root.parent AND id != '')
    UNION
    SELECT message.id, first_id FROM chain
    JOIN message ON parent = chain.id AND parent != '' AND message.id != ''
), named AS (
    SELECT
        coalesce(first_id, conversation) AS name,
        iif(:day_first, day_first_ms, month_first_ms) AS time_ms,
        message.rowid AS number, *
    FROM message LEFT JOIN (SELECT id, min(first_id) AS first_id FROM chain GROUP BY id) USING (id)
)
SELECT name, time_ms, role, text, message_id, title, project, model, labels FROM named
ORDER BY name, {time}, number
"""
# A row with no time follows the rows above it in its own conversation. This takes a second sort.
_TIME_OR_LATEST_ABOVE = "coalesce(time_ms, max(time_ms) OVER (PARTITION BY name ORDER BY number))"

_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")
_EARLIEST_MS = 100_000_000_000
"""A smaller number is a spreadsheet's count of days, or a date without its dashes."""
_BATCH_ROWS = 32
_SENDERS_COMPARED = 100
_SENDERS_LISTED = 8
_SENDER_CHARACTERS = 40


class Rows:
    def __init__(self, file: FileState, parent: MessageList) -> None:
        """`parent` is the list of rows, with the fields beside it."""
        self._file, self._parent = file, parent
        self._database = sqlite3.connect("")
        file.resources.add(self._database)
        self._database.executescript(_SCHEMA)
        self._batch: list[tuple[object, ...]] = []
        self._by_replies = False
        self._rows_are_timed: set[bool] = set()
        self._day_first = file.table.day_first
        self._ambiguous_date: TranscriptError | None = None
        self._unclear_senders: dict[str, None] = {}
        self._known_senders: set[str] = set()
        self._names_conversations = False

    def add(self, columns: Columns, row: Fields) -> None:
        if columns.desk:
            if not (usual := with_usual_columns(columns.desk, row, self._parent.fields)):
                return
            columns, row = columns_of(tuple(usual), self._file.table), usual
        self._names_conversations |= bool(columns.conversation)
        turns = [(role, _text(row, column)) for role, column in self._speakers(columns, row)]
        if not turns:
            return
        times = self._times(columns.time_in(row)) or (None, None)
        # A list with an id of its own is one conversation, whoever wrote its rows.
        conversation = columns.conversation or (None if self._parent.own_id else columns.customer)
        chain: tuple[str | None, str | None] = (None, None)
        if columns.parent_id and not columns.conversation:
            chain = (columns.row_id, columns.parent_id)
        names = (conversation, *chain, columns.title, columns.project, columns.model)
        cells = [identifier(row.get(name)) if name else "" for name in names]
        self._by_replies |= bool(cells[2] or (chain[1] and not conversation))
        labels = _labels(columns, row) if columns.labels else None
        self._rows_are_timed.add(times[0] is not None)
        for role, text in turns:
            self._insert((*cells, labels, *times, role, text, None))

    def add_message(self, message: Message, time_ms: int | None) -> None:
        """Add a message that a mapping has already found and validated."""
        if message.role != MACHINE:
            self._rows_are_timed.add(time_ms is not None)
            labels = dict(message.labels)
            about = (labels.get("title"), labels.get("project"), labels.get("model"))
            cells = (message.session_id, "", "", *about, json.encode(labels), time_ms, time_ms)
            self._insert((*cells, message.role, message.content, message.id))

    def in_order(self) -> Iterator[Entry]:
        self._file.resources.remove(self._database)
        with closing(self._database) as database:
            database.executemany(_INSERT, self._batch)
            self._refuse_if_ambiguous()
            time = _TIME_OR_LATEST_ABOVE if len(self._rows_are_timed) > 1 else "time_ms"
            choices = {"by_replies": self._by_replies, "day_first": self._day_first}
            ordered = database.execute(_IN_ORDER.format(time=time), choices)
            for name, rows in groupby(ordered, itemgetter(0)):
                builder = EntryBuilder(self._file, {"id": name} if name else self._parent.fields)
                for _, time_ms, role, text, message_id, title, project, model, labels in rows:
                    builder.project, builder.model = project or None, model or None
                    if title:
                        builder.message_list.fields.setdefault("title", title)
                    add = builder.add_reply if role == ASSISTANT else builder.add_user_turn
                    add([text], time_ms, message_id, labels and (json.decode(labels) or None))
                    yield from self._file.take_entries()

    def _insert(self, cells: tuple[object, ...]) -> None:
        self._batch.append(cells)
        if len(self._batch) == _BATCH_ROWS:
            self._database.executemany(_INSERT, self._batch)
            self._batch.clear()

    def _refuse_if_ambiguous(self) -> None:
        self._unclear_senders |= dict.fromkeys(may_be_staff(self._known_senders, self._file.table))
        if self._unclear_senders:
            raise self._unclear_senders_error()
        if self._ambiguous_date and self._day_first is None:
            raise self._ambiguous_date
        if self._by_replies:
            if self._database.execute(_IDS_REPEAT_ACROSS_CUSTOMERS).fetchone():
                self._database.execute(_PREFIX_IDS_WITH_CUSTOMER)
            if self._database.execute(_CHAINS_SHARE_AN_ID).fetchone():
                raise TranscriptError(
                    self._file.name,
                    "message ids repeat, so replies cannot be traced. "
                    "Name the conversation's column with --column conversation=NAME.",
                )

    def _speakers(self, columns: Columns, row: Fields) -> list[tuple[str, str | None]]:
        """The role of each message in the row, with the column that holds its text."""
        file = self._file
        if not columns.are_enough:
            raise Refused("lacks a column that --column names")
        if columns.reply:
            file.is_recognised |= isinstance(row.get(columns.text or ""), str)
            return [(USER, columns.text), (ASSISTANT, columns.reply)]
        if role := columns.role_in(row, file.table):
            file.is_recognised = True
            if columns.senders and len(self._known_senders) < _SENDERS_COMPARED:
                self._known_senders.add(str(row.get(columns.senders[0]))[:_SENDER_CHARACTERS])
            return [] if role == MACHINE else [(role, columns.text)]
        if not (sender := columns.sender_in(row)):
            raise Refused(f"{columns.senders[0] if columns.senders else 'sender'}: is missing")
        # A row with no text, such as a spreadsheet's total, is no message whoever it names.
        if _text(row, columns.text).strip():
            sender = sender[:_SENDER_CHARACTERS]
            if (
                sender not in self._unclear_senders
                and len(self._unclear_senders) <= _SENDERS_LISTED
            ):
                self._unclear_senders[sender] = None
                file.fallback_error = self._unclear_senders_error()
            file.note_stray_value()
        return []

    def _unclear_senders_error(self) -> TranscriptError:
        senders = list(map(repr, self._unclear_senders))
        listed = ", ".join(senders[:_SENDERS_LISTED])
        cause = (
            f"cannot tell whether these senders are customers or staff: {listed}"
            f"{' and others' if len(senders) > _SENDERS_LISTED else ''}. "
            "Name each customer with --person, or each agent and bot with --assistant."
        )
        # Many files that hold no chat have an author and a text too, and a folder skips those.
        is_a_chat = self._file.is_recognised or self._names_conversations or self._parent.own_id
        return (TranscriptError if is_a_chat else NotATranscript)(self._file.name, cause)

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
        except AmbiguousDate as ambiguous:
            error = TranscriptError(file.name, *file.describe(str(ambiguous)))
            self._ambiguous_date = self._ambiguous_date or error
            return read_time(cell, False) or 0, read_time(cell, True) or 0
        return None if time is None else (time, time)


def _text(row: Fields, column: str | None) -> str:
    try:
        if column not in row:
            raise ValueError("is missing")
        cell = row[column]
        return checked_content(new_text(str(cell) if type(cell) in (str, int) else text_of(cell)))
    except ValueError as error:
        raise Refused(f"{column or 'text'}: {error}") from None


def _labels(columns: Columns, row: Fields) -> bytes:
    """The row's other short cells as JSON, so that a report can group turns by one of them."""
    labels = {
        name: text
        for name in columns.labels
        if type(cell := row.get(name)) in (str, int, float, bool)
        and 0 < len(text := identifier(cell)) <= MAX_LABEL_LENGTH
    }
    return json.encode(labels)


def identifier(cell: object) -> str:
    """A name or an id, the same however a spreadsheet or a data frame has saved it."""
    if isinstance(cell, str) and cell.isascii() and "." not in cell:
        return cell.strip()
    if isinstance(cell, dict):
        cell = cell.get("$oid") or cell.get("id")
    if cell is None or cell != cell:  # A data frame writes NaN for a blank.
        return ""
    text = unicodedata.normalize("NFC", str(cell).strip()).encode(errors="replace").decode()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text

"""A support desk's or a database's rows, as JSON objects."""

from collections.abc import Iterable

from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.formats.shared import Format, is_a_row
from sentiment_history.transcripts.tables.columns import columns_of
from sentiment_history.transcripts.tables.rows import Rows


class JsonTable(Format):
    def __init__(self, builder: EntryBuilder) -> None:
        super().__init__(builder)
        self._rows = Rows(builder.file, builder.section)

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        return is_a_row(fields)

    def read(self, kind: str, fields: Fields) -> None:
        self._rows.add(columns_of(tuple(fields), self.builder.file.table), fields)

    def finish(self) -> Iterable[Entry]:
        return self._rows.in_order()

"""A support desk's or a database's rows, as JSON objects."""

from collections.abc import Iterable

from sentiment_cli.transcripts.entries import Entry, Fields
from sentiment_cli.transcripts.formats.shared import Format, is_a_row
from sentiment_cli.transcripts.scribe import Scribe
from sentiment_cli.transcripts.tables.columns import columns_of
from sentiment_cli.transcripts.tables.rows import Rows


class JsonTable(Format):
    def __init__(self, scribe: Scribe) -> None:
        super().__init__(scribe)
        self._rows = Rows(scribe.file, scribe.section)

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        return is_a_row(fields)

    def read(self, kind: str, fields: Fields) -> None:
        self._rows.add(columns_of(tuple(fields), self.scribe.file.table), fields)

    def finish(self) -> Iterable[Entry]:
        return self._rows.in_order()

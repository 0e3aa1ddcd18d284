"""A support desk's rows, a database's rows or a topic's records, as JSON objects."""

from collections.abc import Iterable

from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.formats.base import Format, is_a_row
from sentiment_history.transcripts.formats.own_records import TopicDump, dumped_record
from sentiment_history.transcripts.tables.columns import columns_of
from sentiment_history.transcripts.tables.rows import Rows


class JsonTable(Format):
    def __init__(self, builder: EntryBuilder) -> None:
        super().__init__(builder)
        self._rows = Rows(builder.file, builder.message_list)

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        return is_a_row(fields)

    def read(self, kind: str, fields: Fields) -> None:
        self._rows.add(columns_of(tuple(fields), self.builder.file.table), fields)

    def finish(self) -> Iterable[Entry]:
        return self._rows.in_order()


class MappedRecords(JsonTable):
    """Records that the caller's mapping explains, either bare or as kcat and rpk print them."""

    def read(self, kind: str, fields: Fields) -> None:
        mapping = self.builder.file.table.mapping
        assert mapping
        is_dump = TopicDump.recognises(kind, fields)
        record, kafka_time = dumped_record(fields) if is_dump else (fields, None)
        if message := mapping.to_message(record):
            self._rows.add_message(
                message, message.timestamp or self.builder.parse_time(kafka_time)
            )
        else:
            self.builder.file.skipped_by_filter += 1

"""Finds the messages in JSON values, however they are wrapped, and gives each to its parser."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.file_state import FileState, LineAndPath
from sentiment_history.transcripts.formats import JSON_FORMATS
from sentiment_history.transcripts.formats.base import Format
from sentiment_history.transcripts.formats.json_table import JsonTable, MappedRecords
from sentiment_history.transcripts.formats.own_records import TopicDump, dumped_record
from sentiment_history.transcripts.json_stream import LISTS, TABLE_LISTS, may_list_messages
from sentiment_history.transcripts.json_values import JsonValues
from sentiment_history.transcripts.problems import TOO_DEEP, TranscriptError
from sentiment_history.transcripts.table_layout import TableLayout
from sentiment_history.transcripts.tables.columns import columns_of, with_named_paths
from sentiment_streams.errors import Refused, TooLarge
from sentiment_streams.limits import MAX_NESTING
from sentiment_streams.mapping import REQUIRED_FIELDS, Source

# OpenClaw's `sessions_history` tool answers {"result": {"details": {"messages": [...]}}}, and
# Chatwoot lists its conversations in {"data": {"payload": [...]}}.
_WRAPPERS = ("result", "details", "data")
_HOLDERS = frozenset({*LISTS, *TABLE_LISTS, *_WRAPPERS})
_KINDS_OF_MESSAGE = ("", "message", "user", "human")
_RECOGNISERS = [(each.recognises, each) for each in JSON_FORMATS]


class _Formats(dict[type[Format], Format]):
    """The formats that have been met in one list. They share its builder."""

    def __init__(self, builder: EntryBuilder) -> None:
        self.builder = builder

    def __missing__(self, kind: type[Format]) -> Format:
        message_list = self.builder.message_list
        message_list.host = message_list.host or kind.host
        # Many other files have columns like a table's, so a table counts once a row is read.
        self.builder.file.is_recognised |= kind is not JsonTable
        return self.setdefault(kind, kind(self.builder))

    def is_an_export(self) -> bool:
        return (
            JsonTable in self or MappedRecords in self or self.builder.message_list.host is not None
        )

    def finish(self) -> Iterator[Entry]:
        for each in self.values():
            yield from each.finish()
        yield from self.builder.file.take_entries()


class JsonReader:
    """One pass over one file. A `path` leads to a value, as `messages[3]` does."""

    def __init__(self, file: FileState) -> None:
        self._file = file
        self._values: Iterable[object] = ()
        self._path = ""
        file.position = self._position

    def read(self, values: Iterable[object]) -> Iterator[Entry]:
        self._values, top_level = values, _Formats(EntryBuilder(self._file))
        for value in values:
            yield from self._value(value, top_level, "", 0)
            self._path = ""
        yield from top_level.finish()

    def _position(self) -> LineAndPath:
        """Within a value of many lines the parser knows no line, so the path stands alone."""
        values = self._values
        if isinstance(values, JsonValues) and (values.is_one_line or not self._path):
            return values.line, self._path
        return None, self._path

    def _value(self, value: object, formats: _Formats, path: str, depth: int) -> Iterable[Entry]:
        if isinstance(value, dict):
            if self._file.table.sources and not self._file.is_recognised:
                if _is_filtered_out(value, self._file.table.sources):
                    return ()
                if source := _source_of(value, self._file.table.sources):
                    self._file.table = TableLayout(mapping=source)
            if _holds_a_list(value) and not self._file.table.mapping:
                return self._lists_in(value, path, depth)
        elif isinstance(value, list | Iterator):
            return self._message_list([(path, value)], EntryBuilder(self._file), depth)
        self._path = path
        try:
            self._read(value, formats)
        except ValueError as error:
            self._file.warn(str(error))
            is_record = isinstance(value, dict) and "role" in value and not formats.is_an_export()
            if is_record and not isinstance(error, TooLarge):
                self._file.has_invalid_record = True
        return self._file.take_entries()

    def _lists_in(self, fields: Fields, path: str, depth: int) -> Iterator[Entry]:
        prefix = f"{path}." if path else ""
        for key in _keys_of_wrappers(fields):
            if _holds_a_list(fields[key]):
                yield from self._lists_in(fields[key], prefix + key, depth + 1)
        lists = [(prefix + key, fields[key]) for key in _keys_of_lists(fields)]
        builder = EntryBuilder(self._file, _other_fields(fields))
        yield from self._message_list(lists, builder, depth)
        # When a file is streamed, the fields that follow a list are known only after it.
        builder.message_list.fields.update(_other_fields(fields) | builder.message_list.fields)

    def _message_list(
        self, lists: list[tuple[str, Iterable[object]]], builder: EntryBuilder, depth: int
    ) -> Iterator[Entry]:
        if depth >= MAX_NESTING:
            raise TranscriptError(self._file.name, TOO_DEEP)
        formats = _Formats(builder)
        for path, values in lists:
            index = None
            for index, value in enumerate(values):
                yield from self._value(value, formats, f"{path}[{index}]", depth + 1)
            if index is None:
                self._file.is_recognised |= path.endswith("messages") or not path
                self._file.note_stray_value()
        yield from formats.finish()

    def _read(self, fields: object, formats: _Formats) -> None:
        if not isinstance(fields, dict):
            raise Refused("a message must be a JSON object")
        kind = fields.get("type")
        kind = kind if isinstance(kind, str) else ""
        if self._file.table.mapping:
            formats[MappedRecords].read(kind, fields)
            return
        if self._file.table.columns and (row := self._row_with_named_columns(fields, formats)):
            formats[JsonTable].read(kind, row)
            return
        for recognises, each in _RECOGNISERS:
            # Hosts write many kinds of line beside their messages, and some look like rows.
            if recognises(kind, fields) and not (
                each is JsonTable and formats.builder.message_list.host
            ):
                formats[each].read(kind, fields)
                return
        if JsonTable in formats:
            raise Refused("has no sender or no text")
        if kind.strip().lower() in _KINDS_OF_MESSAGE:
            raise Refused("role: is missing")

    def _row_with_named_columns(self, fields: Fields, formats: _Formats) -> Fields | None:
        file = self._file
        row = with_named_paths(fields, formats.builder.message_list.fields, file.table)
        columns = columns_of(tuple(row), file.table)
        if columns.are_enough:
            file.note_missing_columns(columns.missing)
            return row
        if columns.missing and (columns.text or columns.senders):
            cause = f"no column is called {columns.missing[0]!r}"
            file.fallback_error = file.fallback_error or TranscriptError(file.name, cause)
        return None


def _source_of(fields: Fields, sources: Sequence[Source]) -> Source | None:
    """The source whose topic this record is from, if any."""
    if TopicDump.recognises("", fields):
        if named := [source for source in sources if source.topic == fields["topic"]]:
            return named[0]
        with suppress(ValueError):
            fields, _ = dumped_record(fields)
    best = max(sources, key=lambda source: len(source.required_found(fields)))
    # A mapping with one wrong path should get its error, unless the record has a format of its own.
    missing = len(REQUIRED_FIELDS) - len(best.required_found(fields))
    return best if missing <= (0 if _has_own_format(fields) else 1) else None


def _is_filtered_out(fields: Fields, sources: Sequence[Source]) -> bool:
    """A dump may open with records that are no messages, and so do not show whose they are."""
    with suppress(Refused):
        return not _has_own_format(fields) and any(
            source.required_found(fields) == ["session_id"] and source.skips(fields)
            for source in sources
        )
    return False


def _has_own_format(fields: Fields) -> bool:
    kind = str(fields.get("type", ""))
    return _holds_a_list(fields) or any(
        recognises(kind, fields) for recognises, each in _RECOGNISERS if each is not JsonTable
    )


def _holds_a_list(fields: Fields, wrappers: int = len(_WRAPPERS)) -> bool:
    if _HOLDERS.isdisjoint(fields) or "role" in fields:
        return False
    inner = [fields[key] for key in _keys_of_wrappers(fields) if wrappers]
    return bool(_keys_of_lists(fields)) or any(_holds_a_list(each, wrappers - 1) for each in inner)


def _keys_of_wrappers(fields: Fields) -> list[str]:
    keys = [key for key in _WRAPPERS if isinstance(fields.get(key), dict)]
    return [key for key in keys if key != "data" or "type" not in fields]  # Not an event's data.


def _keys_of_lists(fields: Fields) -> list[str]:
    lists = [key for key in fields if key in _HOLDERS and isinstance(fields[key], list | Iterator)]
    return [key for key in lists if may_list_messages(key, fields)]


def _other_fields(fields: Fields) -> Fields:
    return {key: value for key, value in fields.items() if key not in _HOLDERS}

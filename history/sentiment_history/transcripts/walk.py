"""Finds the objects in JSON values, however they are wrapped, and gives each to its format."""

from collections.abc import Callable, Iterable, Iterator

from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.formats import JSON_FORMATS
from sentiment_history.transcripts.formats.json_table import JsonTable
from sentiment_history.transcripts.formats.shared import Format
from sentiment_history.transcripts.long_json import LISTS, TABLE_LISTS, may_list_messages
from sentiment_history.transcripts.open_file import LineAndPath, OpenFile
from sentiment_history.transcripts.problems import TOO_DEEP, TranscriptError
from sentiment_history.transcripts.tables.columns import columns_of
from sentiment_streams.errors import Refused, TooLarge
from sentiment_streams.limits import MAX_NESTING

# OpenClaw's `sessions_history` tool answers {"result": {"details": {"messages": [...]}}}.
_WRAPPERS = ("result", "details")
_HOLDERS = frozenset({*LISTS, *TABLE_LISTS, *_WRAPPERS})
_KINDS_OF_MESSAGE = ("", "message", "user", "human")
_RECOGNISERS = [(each.recognises, each) for each in JSON_FORMATS]


class _Formats(dict[type[Format], Format]):
    """The formats that have been met in one section. They share its builder."""

    def __init__(self, builder: EntryBuilder) -> None:
        self.builder = builder

    def __missing__(self, kind: type[Format]) -> Format:
        section = self.builder.section
        section.host = section.host or kind.host
        # Many other files have columns like a table's, so only a row that can be read tells.
        self.builder.file.is_recognised |= kind is not JsonTable
        return self.setdefault(kind, kind(self.builder))

    def is_an_export(self) -> bool:
        return JsonTable in self or self.builder.section.host is not None

    def finish(self) -> Iterator[Entry]:
        for each in self.values():
            yield from each.finish()
        yield from self.builder.file.take_entries()


class Walk:
    """One pass over one file. A `path` leads to a value, as `messages[3]` does."""

    def __init__(self, file: OpenFile, line_of: Callable[[object], int | None]) -> None:
        self._file, self._line_of = file, line_of
        self._current: tuple[object, str] = (None, "")
        file.place = self._place

    def through(self, values: Iterable[object]) -> Iterator[Entry]:
        loose = _Formats(EntryBuilder(self._file))
        for value in values:
            yield from self._value(value, loose, "", 0)
            self._current = None, ""
        yield from loose.finish()

    def _place(self) -> LineAndPath:
        value, path = self._current
        return self._line_of(value), path

    def _value(self, value: object, formats: _Formats, path: str, depth: int) -> Iterable[Entry]:
        if isinstance(value, dict):
            if _holds_a_list(value):
                return self._lists_in(value, path, depth)
        elif isinstance(value, list | Iterator):
            return self._section([(path, value)], EntryBuilder(self._file), depth)
        self._current = value, path
        try:
            self._read(value, formats)
        except ValueError as error:
            self._file.warn(str(error))
            is_record = isinstance(value, dict) and "role" in value and not formats.is_an_export()
            if is_record and not isinstance(error, TooLarge):
                self._file.has_a_wrong_record = True
        return self._file.take_entries()

    def _lists_in(self, fields: Fields, path: str, depth: int) -> Iterator[Entry]:
        prefix = f"{path}." if path else ""
        for key in _WRAPPERS:
            if isinstance(inner := fields.get(key), dict) and _holds_a_list(inner):
                yield from self._lists_in(inner, prefix + key, depth + 1)
        lists = [(prefix + key, fields[key]) for key in _keys_of_lists(fields)]
        builder = EntryBuilder(self._file, _other_fields(fields))
        yield from self._section(lists, builder, depth)
        # In a long file, the fields that follow a list are there only now.
        builder.section.fields.update(_other_fields(fields) | builder.section.fields)

    def _section(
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
                self._file.note_blank()
        yield from formats.finish()

    def _read(self, fields: object, formats: _Formats) -> None:
        if not isinstance(fields, dict):
            raise Refused("a message must be a JSON object")
        kind = fields.get("type")
        kind = kind if isinstance(kind, str) else ""
        if self._file.table.columns and _has_the_named_columns(fields, self._file):
            formats[JsonTable].read(kind, fields)
            return
        for recognises, each in _RECOGNISERS:
            # Hosts write many kinds of line beside their messages, and some look like rows.
            if recognises(kind, fields) and not (
                each is JsonTable and formats.builder.section.host
            ):
                formats[each].read(kind, fields)
                return
        if JsonTable in formats:
            raise Refused("has no sender or no text")
        if kind.strip().lower() in _KINDS_OF_MESSAGE:
            raise Refused("role: is missing")


def _has_the_named_columns(fields: Fields, file: OpenFile) -> bool:
    columns = columns_of(tuple(fields), file.table)
    if columns.are_enough and columns.unknown:
        file.warn(f"no column is called {columns.unknown[0]!r}")
    return columns.are_enough


def _holds_a_list(fields: Fields, wrappers: int = len(_WRAPPERS)) -> bool:
    if _HOLDERS.isdisjoint(fields) or "role" in fields:
        return False
    inner = [fields[key] for key in _WRAPPERS if wrappers and isinstance(fields.get(key), dict)]
    return bool(_keys_of_lists(fields)) or any(_holds_a_list(each, wrappers - 1) for each in inner)


def _keys_of_lists(fields: Fields) -> list[str]:
    lists = [key for key in fields if key in _HOLDERS and isinstance(fields[key], list | Iterator)]
    return [key for key in lists if may_list_messages(key, fields)]


def _other_fields(fields: Fields) -> Fields:
    return {key: value for key, value in fields.items() if key not in _HOLDERS}

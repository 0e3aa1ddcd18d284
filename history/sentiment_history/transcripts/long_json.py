"""JSON too long to parse whole. Its lists of messages are iterators, read as they are used."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import ijson

from sentiment_history.transcripts.problems import TranscriptError
from sentiment_streams.limits import MAX_ENTRY_CHARACTERS

PIECE_BYTES = 1_000_000
MOST_VALUES = 1_000_000
"""In one entry. Decoded, tiny values take over twenty times the room of their text."""
LISTS = frozenset({"messages", "entries", "conversations", "conversation", "history", "loglines"})
"""The fields under which an object may list messages or conversations."""
TABLE_LISTS = frozenset({"comments", "tickets", "rows", "records", "data"})
"""The same, in an object that is not itself a row or an event."""

_OF_A_ROW = frozenset({"type", "text", "body", "content", "message"})
_END_OF_LIST, _END_OF_OBJECT = ("end_array", None), ("end_map", None)
# A string that was cut in mid-emoji leaves half of a pair, which ijson garbles or refuses.
_HALF_A_PAIR = re.compile(
    rb"\\u[dD](?:[89abAB]..(?=.{4})(?!\\u[dD][c-fC-F])|(?<=.{9})(?<!\\u[dD][89abAB].{5})[c-fC-F]..)"
)
_PAIR_BYTES = len(rb"\ud83d\ude00")


def may_list_messages(key: str, fields: dict[str, Any]) -> bool:
    is_a_tables = key in TABLE_LISTS and _OF_A_ROW.isdisjoint(fields)
    return (key in LISTS or is_a_tables) and "role" not in fields


class LongJson:
    """One pass over the values. Each list that is an iterator must be read to its end."""

    def __init__(self, name: str, pieces: Iterable[bytes], line: int | None) -> None:
        self._name, self._line = name, line
        self._characters = self._values = 0
        file = ijson.from_iter(self._mended(pieces))
        self._events = ijson.basic_parse(file, buf_size=PIECE_BYTES, multiple_values=True)
        self._next = self._events.__next__

    def __iter__(self) -> Iterator[Any]:
        return self._explained(self._lazy(*event) for event in self._events)

    def _lazy(self, event: str, value: Any) -> Any:
        self._characters = self._values = 0
        if event == "start_array":
            return self._explained(self._lazy(*each) for each in iter(self._next, _END_OF_LIST))
        if event != "start_map":
            return value
        fields: dict[str, Any] = {}
        for _, key in iter(self._next, _END_OF_OBJECT):
            event, value = self._next()
            if event == "start_array" and may_list_messages(key, fields):
                fields[key] = self._explained(self._list_and_the_rest(fields))
                break
            fields[key] = self._whole(event, value)
        return fields

    def _list_and_the_rest(self, fields: dict[str, Any]) -> Iterator[Any]:
        yield from self._lazy("start_array", None)
        fields.update(self._whole("start_map", None))

    def _whole(self, event: str, value: Any) -> Any:
        self._values += 1
        if self._values > MOST_VALUES:
            raise self._error(f"an entry is over the limit of {MOST_VALUES:,} values")
        if event == "start_map":
            return {key: self._whole(*self._next()) for _, key in iter(self._next, _END_OF_OBJECT)}
        if event == "start_array":
            return [self._whole(*each) for each in iter(self._next, _END_OF_LIST)]
        return float(value) if type(value) is Decimal else value

    def _mended(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        held = b""
        for piece in pieces:
            if self._characters > MAX_ENTRY_CHARACTERS:
                raise self._error(
                    f"an entry is over the limit of {MAX_ENTRY_CHARACTERS:,} characters"
                )
            self._characters += len(piece.decode(errors="ignore"))
            data = held + piece if held else piece.removeprefix("\ufeff".encode())
            data = _HALF_A_PAIR.sub(rb"\\ufffd", data)
            held = data[-_PAIR_BYTES:]
            if ready := data[:-_PAIR_BYTES]:
                yield ready
        yield held

    def _explained(self, values: Iterator[Any]) -> Iterator[Any]:
        try:
            yield from values
        except (ijson.JSONError, ValueError, RecursionError):
            # The parser's own message quotes the text around the fault.
            raise self._error("not valid JSON in UTF-8, or cut short") from None

    def _error(self, cause: str) -> TranscriptError:
        return TranscriptError(self._name, cause, self._line)

"""Streams JSON that is too long to parse whole. Its lists of messages become iterators."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import ijson

from sentiment_history.transcripts.problems import TranscriptError
from sentiment_streams.limits import MAX_ENTRY_CHARACTERS

PIECE_BYTES = 1_000_000
_PARSED_AT_ONCE_BYTES = 65_536
MAX_VALUES_PER_ENTRY = 1_000_000
"""Once parsed, tiny values take twenty times the room of their text."""
LISTS = frozenset({"messages", "entries", "conversations", "conversation", "history", "loglines"})
"""The fields under which an object may list messages or conversations."""
TABLE_LISTS = frozenset({"comments", "tickets", "rows", "records", "data", "payload"})
"""The same, in an object that is not itself a row or an event."""

_FIELDS_OF_A_ROW = frozenset({"text", "body", "content", "message"})
_END_OF_LIST, _END_OF_OBJECT = ("end_array", None), ("end_map", None)
# A string that was cut in mid-emoji leaves half of a pair, which ijson garbles or refuses.
_HALF_A_PAIR = re.compile(
    rb"\\u[dD](?:[89abAB]..(?=.{4})(?!\\u[dD][c-fC-F])|(?<=.{9})(?<!\\u[dD][89abAB].{5})[c-fC-F]..)"
)
_PAIR_BYTES = len(rb"\ud83d\ude00")


def may_list_messages(key: str, fields: dict[str, Any]) -> bool:
    # An event has a `type`, but so has a ticket with its comments.
    is_an_event = "type" in fields and key != "comments"
    is_a_table = key in TABLE_LISTS and not is_an_event and _FIELDS_OF_A_ROW.isdisjoint(fields)
    return (key in LISTS or is_a_table) and "role" not in fields


class JsonStream:
    """One pass over the values. Each list that is an iterator must be read to its end."""

    def __init__(
        self, name: str, pieces: Iterable[bytes], line: int | None, streams_fields: bool
    ) -> None:
        """Unless `streams_fields` is set, only lists outside any object are iterators."""
        self._name, self._line, self._streams_fields = name, line, streams_fields
        self._characters = self._values = 0
        file = ijson.from_iter(self._without_half_pairs(_small_pieces(pieces)))
        self._events = ijson.basic_parse(file, buf_size=_PARSED_AT_ONCE_BYTES, multiple_values=True)
        self._next = self._events.__next__

    def __iter__(self) -> Iterator[Any]:
        return self._with_our_errors(
            self._lazy(event, value, is_top_level=True) for event, value in self._events
        )

    def _lazy(self, event: str, value: Any, is_top_level: bool = False) -> Any:
        self._characters = self._values = 0
        if event == "start_array":
            return self._with_our_errors(
                self._lazy(*each) for each in iter(self._next, _END_OF_LIST)
            )
        if event != "start_map":
            return value
        fields: dict[str, Any] = {}
        for _, key in iter(self._next, _END_OF_OBJECT):
            event, value = self._next()
            # A ticket is parsed whole, because its requester may be named after its comments.
            may_stream = self._streams_fields and (is_top_level or key != "comments")
            if event == "start_array" and may_stream and may_list_messages(key, fields):
                fields[key] = self._with_our_errors(self._list_and_the_rest(fields))
                break
            fields[key] = self._whole(event, value)
        return fields

    def _list_and_the_rest(self, fields: dict[str, Any]) -> Iterator[Any]:
        yield from self._lazy("start_array", None)
        fields.update(self._whole("start_map", None))

    def _whole(self, event: str, value: Any) -> Any:
        self._values += 1
        if self._values > MAX_VALUES_PER_ENTRY:
            raise self._error(f"an entry is over the limit of {MAX_VALUES_PER_ENTRY:,} values")
        if event == "start_map":
            return {key: self._whole(*self._next()) for _, key in iter(self._next, _END_OF_OBJECT)}
        if event == "start_array":
            return [self._whole(*each) for each in iter(self._next, _END_OF_LIST)]
        return float(value) if type(value) is Decimal else value

    def _without_half_pairs(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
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

    def _with_our_errors(self, values: Iterator[Any]) -> Iterator[Any]:
        try:
            yield from values
        except (ijson.JSONError, ValueError, RecursionError):
            # The parser's own message quotes the text around the fault.
            raise self._error("not valid JSON in UTF-8, or cut short") from None

    def _error(self, cause: str) -> TranscriptError:
        return TranscriptError(self._name, cause, self._line)


def _small_pieces(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """ijson makes all the events of a piece at once, before any limit can be checked."""
    for piece in pieces:
        for start in range(0, len(piece), _PARSED_AT_ONCE_BYTES):
            yield piece[start : start + _PARSED_AT_ONCE_BYTES]

"""The values in a file of JSON or JSON Lines, however long it is."""

import json
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from itertools import chain
from typing import Any

import orjson

from sentiment_history.transcripts.long_json import PIECE_BYTES, LongJson
from sentiment_history.transcripts.open_file import OpenFile
from sentiment_history.transcripts.problems import NOT_UTF_8, TOO_DEEP, TranscriptError

WHOLE_BYTES = 4_000_000
"""A line or a document up to this size is parsed whole. A longer one is streamed."""

# Files that were joined keep their byte-order marks between values.
_TOKEN = re.compile(r"[^ \t\r\n\ufeff]")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|\{')
_DECODER = json.JSONDecoder()
_ADVICE = {
    "": "it ends too soon",
    "`": "remove the Markdown fence around it",
    "'": "use double quotes",
    **dict.fromkeys("/#", "it cannot hold comments"),
    **dict.fromkeys("]}", "a comma stands before a closing bracket, or it is the wrong bracket"),
}


class JsonValues:
    """A damaged line is left out with a warning. A fault in a document is the file's error."""

    def __init__(self, file: OpenFile, stream: BufferedReader) -> None:
        self._file, self._stream = file, stream
        self._line: int | None = None
        self._next_line = b""
        self._lines_of_objects: Iterator[tuple[int, int]] = iter(())
        self._line_of_object: dict[int, int] = {}

    def __iter__(self) -> Iterator[Any]:
        number = 0
        while line := self._next_line or self._stream.readline(WHOLE_BYTES):
            self._next_line, number = b"", number + 1
            self._line = number
            if len(line) == WHOLE_BYTES and not line.endswith(b"\n"):
                yield from self._long_line(line, number)
                continue
            try:
                value = orjson.loads(line)
            except orjson.JSONDecodeError:
                # The standard parser is slower, but takes half an emoji, NaN and joined values.
                yield from (self._document if self._runs_on(line) else self._odd_line)(line, number)
            else:
                yield value

    def line_of(self, value: object) -> int | None:
        """The line on which an object within the latest value starts, if that is known."""
        self._line_of_object.update(self._lines_of_objects)
        return self._line_of_object.get(id(value), self._line)

    def _runs_on(self, line: bytes) -> bool:
        """Whether the line opens a value that goes on below. A line that was cut looks the same,
        but what follows it is a whole object, or nothing."""
        fault = _fault_in(line)
        if not (isinstance(fault, json.JSONDecodeError) and fault.pos == len(fault.doc)):
            return False
        self._next_line = following = self._stream.readline(WHOLE_BYTES)
        if not following:
            return False
        if self._file.is_recognised and line.startswith(b'{"'):
            return not following.startswith((b'{"', b"\0"))
        opens_a_list = line.lstrip().startswith(b"[") or line.rstrip().endswith(b"[")
        return opens_a_list or not following.startswith(b"{") or _fault_in(following) is not None

    def _odd_line(self, line: bytes, number: int) -> Iterator[Any]:
        try:
            yield from self._whole(line, number)
        except TranscriptError as error:
            self._file.warn_of_damage(error)
            # After a crash, the next line's text can follow a run of zero bytes directly.
            if b"\0" in line and (rest := line.rpartition(b"\0")[2]).startswith(b"{"):
                yield from self._odd_line(rest, number)

    def _long_line(self, start: bytes, number: int) -> Iterator[Any]:
        rest, is_one_of_many = self._rest_of_line(), self._file.is_recognised
        try:
            yield from LongJson(self._file.name, chain([start], rest), number)
        except TranscriptError as error:
            if number == 1 and not is_one_of_many:
                raise
            self._file.warn_of_damage(error)
            deque(rest, maxlen=0)

    def _rest_of_line(self) -> Iterator[bytes]:
        while piece := self._stream.readline(PIECE_BYTES):
            yield piece
            if piece.endswith(b"\n"):
                return

    def _document(self, first_line: bytes, number: int) -> Iterator[Any]:
        data, self._next_line = first_line + self._next_line + self._stream.read(WHOLE_BYTES), b""
        if not self._stream.peek():
            return self._whole(data, number)
        self._line = None
        rest = iter(partial(self._stream.read, PIECE_BYTES), b"")
        return iter(LongJson(self._file.name, chain([data], rest), None))

    def _whole(self, data: bytes, first_line: int) -> Iterator[Any]:
        name, line, start, end = self._file.name, first_line, 0, 0
        try:
            text = data.decode("utf-8-sig").rstrip()
            while token := _TOKEN.search(text, end):
                line += text.count("\n", start, token.start())
                start = token.start()
                value, end = _DECODER.raw_decode(text, start)
                self._line, self._lines_of_objects = line, _lines(value, text, start, line)
                yield value
                self._line_of_object, self._lines_of_objects = {}, iter(())
        except UnicodeDecodeError as error:
            line += data.count(b"\n", 0, error.start)
            raise TranscriptError(name, NOT_UTF_8, line) from None
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            raise TranscriptError(name, f"not valid JSON: {_cause(error)}", line) from None
        except ValueError:
            raise TranscriptError(name, "a number is too long", line) from None
        except RecursionError:
            raise TranscriptError(name, TOO_DEEP, line) from None


def _fault_in(line: bytes) -> Exception | None:
    try:
        json.loads(line.decode("utf-8-sig").strip() or "0")
    except (ValueError, RecursionError) as error:
        return error
    return None


def _cause(error: json.JSONDecodeError) -> str:
    found = "" if error.msg.startswith("Unterminated") else error.doc[error.pos : error.pos + 1]
    return _ADVICE.get(found, error.msg.removesuffix(" at").lower())


def _lines(value: Any, text: str, start: int, line: int) -> Iterator[tuple[int, int]]:
    """Each object's `id` and line. The parser keeps no lines, but the braces come in order."""
    braces = (each.start() for each in _STRING_OR_BRACE.finditer(text, start) if each[0] == "{")
    ahead = [value]
    while ahead:
        if isinstance(each := ahead.pop(), dict):
            brace = next(braces, start)
            line, start = line + text.count("\n", start, brace), brace
            yield id(each), line
            ahead.extend(reversed(each.values()))
        elif isinstance(each, list):
            ahead.extend(reversed(each))

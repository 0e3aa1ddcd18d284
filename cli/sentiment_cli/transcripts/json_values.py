"""The values in a file of JSON or JSON Lines, however long it is."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

import orjson

from sentiment_cli.transcripts.long_json import PIECE_BYTES, LongJson
from sentiment_cli.transcripts.problems import TOO_DEEP, TranscriptError

WHOLE_BYTES = 4_000_000
"""A line or a document up to this size is parsed whole. A longer one is streamed."""

# Files that were joined keep their byte-order marks between values.
_TOKEN = re.compile(r"[^ \t\r\n\ufeff]")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|\{')
_DECODER = json.JSONDecoder()
_ADVICE = {
    "": "the file ends too soon",
    "`": "remove the Markdown fence around it",
    "'": "use double quotes",
    **dict.fromkeys("/#", "it cannot hold comments"),
    **dict.fromkeys("]}", "a comma stands before a closing bracket, or it is the wrong bracket"),
}


class JsonValues:
    def __init__(self, name: str, file: IO[bytes]) -> None:
        self._name, self._file = name, file
        self._line: int | None = None
        self._lines_of_objects: Iterator[tuple[int, int]] = iter(())
        self._line_of_object: dict[int, int] = {}

    def __iter__(self) -> Iterator[Any]:
        for number, line in enumerate(iter(partial(self._file.readline, WHOLE_BYTES), b""), 1):
            self._line = number
            if len(line) == WHOLE_BYTES and not line.endswith(b"\n"):
                yield from LongJson(self._name, chain([line], self._rest_of_line()), number)
                continue
            try:
                value = orjson.loads(line)
            except orjson.JSONDecodeError:
                # The standard parser is slower, but takes half an emoji, NaN and joined values.
                yield from self._document(line, number)
            else:
                yield value

    def line_of(self, value: object) -> int | None:
        """The line on which an object within the latest value starts, if that is known."""
        self._line_of_object.update(self._lines_of_objects)
        return self._line_of_object.get(id(value), self._line)

    def _rest_of_line(self) -> Iterator[bytes]:
        while piece := self._file.readline(PIECE_BYTES):
            yield piece
            if piece.endswith(b"\n"):
                return

    def _document(self, data: bytes, line: int) -> Iterator[Any]:
        if _runs_on(data):
            data += self._file.read(WHOLE_BYTES)
            if more := self._file.read(PIECE_BYTES):
                self._line = None
                rest = iter(partial(self._file.read, PIECE_BYTES), b"")
                return iter(LongJson(self._name, chain([data, more], rest), None))
        return self._whole(data, line)

    def _whole(self, data: bytes, first_line: int) -> Iterator[Any]:
        try:
            text, line, start, end = data.decode("utf-8-sig"), first_line, 0, 0
            while token := _TOKEN.search(text, end):
                line += text.count("\n", start, token.start())
                start = token.start()
                value, end = _DECODER.raw_decode(text, start)
                self._line, self._lines_of_objects = line, _lines(value, text, start, line)
                yield value
                self._line_of_object, self._lines_of_objects = {}, iter(())
        except UnicodeDecodeError as error:
            line = first_line + data.count(b"\n", 0, error.start)
            raise TranscriptError(self._name, "not UTF-8 text. Save it as UTF-8.", line) from None
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            raise TranscriptError(self._name, f"not valid JSON: {_cause(error)}", line) from None
        except ValueError:
            raise TranscriptError(self._name, "a number is too long", line) from None
        except RecursionError:
            raise TranscriptError(self._name, TOO_DEEP, line) from None


def _runs_on(line: bytes) -> bool:
    """Whether the line is the sound start of a value that goes on below."""
    try:
        json.loads(line.decode("utf-8-sig").strip() or "0")
    except (ValueError, RecursionError) as error:
        return isinstance(error, json.JSONDecodeError) and error.pos == len(error.doc)
    return False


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

"""Parses a file of JSON or JSON Lines into its top-level values, however long it is."""

import json
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from itertools import chain
from typing import Any

import msgspec

from sentiment_history.transcripts.file_state import FileState
from sentiment_history.transcripts.json_stream import PIECE_BYTES, JsonStream
from sentiment_history.transcripts.problems import NOT_UTF_8, TOO_DEEP, TranscriptError

WHOLE_BYTES = 4_000_000
"""A line or a document up to this size is parsed whole. A longer one is streamed."""

# Files that were joined keep their byte-order marks between values.
_TOKEN = re.compile(r"[^ \t\r\n\ufeff]")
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

    def __init__(self, file: FileState, stream: BufferedReader) -> None:
        self._file, self._stream = file, stream
        self.line: int | None = None
        """The line on which the latest value starts, if that is known."""
        self.is_one_line = True
        """Whether the latest value lies wholly on that line."""
        self._next_line = b""
        # A mapping may look into any field of a record, so its records are parsed whole.
        self._streams_fields = file.table.mapping is None

    def __iter__(self) -> Iterator[Any]:
        number = 0
        while line := self._next_line or self._stream.readline(WHOLE_BYTES):
            self._next_line, number = b"", number + 1
            self.line, self.is_one_line = number, True
            if len(line) == WHOLE_BYTES and not line.endswith(b"\n"):
                yield from self._long_line(line, number)
                continue
            try:
                value = msgspec.json.decode(line)
            except (ValueError, RecursionError):
                if line.isspace():
                    continue
                # The standard parser is slower, but takes half an emoji, NaN and joined values.
                yield from (self._document if self._continues_below(line) else self._lenient_line)(
                    line, number
                )
            else:
                yield value

    def _continues_below(self, line: bytes) -> bool:
        """Whether the line opens a value that goes on below. A line that was cut looks the same,
        but what follows it is a whole object, or nothing."""
        error = _error_in(line)
        if not (isinstance(error, json.JSONDecodeError) and error.pos == len(error.doc)):
            return False
        self._next_line = following = self._stream.readline(WHOLE_BYTES)
        if not following:
            return False
        if self._file.is_recognised and line.startswith(b'{"'):
            return not following.startswith((b'{"', b"\0"))
        opens_a_list = line.lstrip().startswith(b"[") or line.rstrip().endswith(b"[")
        return opens_a_list or not following.startswith(b"{") or _error_in(following) is not None

    def _lenient_line(self, line: bytes, number: int) -> Iterator[Any]:
        try:
            yield from self._whole(line, number)
        except TranscriptError as error:
            self._file.warn_of_damage(error)
            # After a crash, the next line's text can follow a run of zero bytes directly.
            if b"\0" in line and (rest := line.rpartition(b"\0")[2]).startswith(b"{"):
                yield from self._lenient_line(rest, number)

    def _long_line(self, start: bytes, number: int) -> Iterator[Any]:
        rest, is_one_of_many = self._rest_of_line(), self._file.is_recognised
        try:
            yield from JsonStream(
                self._file.name, chain([start], rest), number, self._streams_fields
            )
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
        self.line = None
        rest = iter(partial(self._stream.read, PIECE_BYTES), b"")
        return iter(JsonStream(self._file.name, chain([data], rest), None, self._streams_fields))

    def _whole(self, data: bytes, first_line: int) -> Iterator[Any]:
        name, line, start, end = self._file.name, first_line, 0, 0
        try:
            text = data.decode("utf-8-sig").rstrip()
            while token := _TOKEN.search(text, end):
                line += text.count("\n", start, token.start())
                start = token.start()
                value, end = _DECODER.raw_decode(text, start)
                self.line, self.is_one_line = line, text.find("\n", start, end) < 0
                yield value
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


def _error_in(line: bytes) -> Exception | None:
    try:
        json.loads(line.decode("utf-8-sig").strip() or "0")
    except (ValueError, RecursionError) as error:
        return error
    return None


def _cause(error: json.JSONDecodeError) -> str:
    if "trailing comma" in error.msg:  # Since 3.13, Python points at the comma itself.
        return _ADVICE["]"]
    found = "" if error.msg.startswith("Unterminated") else error.doc[error.pos : error.pos + 1]
    return _ADVICE.get(found, error.msg.removesuffix(" at").lower())

"""A cursor over JSON or JSON Lines of any length, which knows the line that it is on.

The standard decoder does all the parsing. The streaming parsers on offer give no line numbers,
and reject the half emoji that transcripts hold wherever a tool's output was cut.
"""

import codecs
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from sentiment_cli.transcripts.errors import TranscriptError
from sentiment_streams.limits import MAX_ENTRY_CHARACTERS, MAX_NESTING

CHUNK_BYTES = 256 * 1024
MOST_VALUES = 1_000_000
"""In one entry. Decoded, tiny values take over twenty times the room of their text."""

# Files that were joined keep their byte-order marks between values.
_next_token = re.compile(r"[^ \t\r\n\ufeff]").search
_decode = json.JSONDecoder().raw_decode
_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+"?')
_LONGEST_TOKEN = len(r"\ud83d\ude00")
_STRAYS = {
    "`": "remove the Markdown fence around it",
    "/": "it cannot hold comments",
    "#": "it cannot hold comments or headings",
    "'": "use double quotes",
}
_HOW_TO_WRITE = 'write each message as {"role": "user", "content": "..."}'

LONG: Any = object()
"""Stands for a value that runs on past a chunk."""


class JsonStream:
    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name = name
        self.token = ""
        """The first character of the token that `peek` found."""
        self._file = file
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")()
        self._text = ""
        self._ended = False
        self._at = 0
        self._start = 0
        self._counted_to = 0
        self._line = 1

    @property
    def line(self) -> int:
        """The line on which the latest value or token starts."""
        self._line += self._text.count("\n", self._counted_to, self._start)
        self._counted_to = self._start
        return self._line

    def error(self, cause: str) -> TranscriptError:
        return TranscriptError(self.name, cause, self.line)

    def too_deep(self) -> TranscriptError:
        return self.error(f"nested over {MAX_NESTING} levels deep")

    def too_many_values(self) -> TranscriptError:
        return self.error(f"an entry is over the limit of {MOST_VALUES:,} values")

    def peek(self) -> str:
        """Move to the next token and return its first character, or "" at the end."""
        while not (token := _next_token(self._text, self._at)):
            if self._ended:
                self._start, self.token = len(self._text), ""
                return ""
            self._at = self._start = len(self._text)
            self._read_more()
        self._at = self._start = token.start()
        self.token = token[0]
        return self.token

    def value(self) -> Any:
        """Take the value that `peek` found."""
        while (value := self._value_at_hand()) is LONG:
            if len(self._text) - self._at > MAX_ENTRY_CHARACTERS:
                raise self.error(
                    f"an entry is over the limit of {MAX_ENTRY_CHARACTERS:,} characters"
                )
            if _has_too_many_values(self._text[self._at :]):
                raise self.too_many_values()
            self._read_more()
        return value

    def short_value(self) -> Any:
        """Take the value that `peek` found, or leave it and return `LONG`."""
        while (value := self._value_at_hand()) is LONG and len(self._text) - self._at < CHUNK_BYTES:
            self._read_more()
        return value

    def _value_at_hand(self) -> Any:
        # Near the end, a sound token can look broken, and a cut number can look whole.
        sure_until = len(self._text) - _LONGEST_TOKEN
        try:
            value, end = _decode(self._text, self._at)
        except json.JSONDecodeError as error:
            cut_short = error.pos > sure_until or error.msg.startswith("Unterminated")
            if cut_short and not self._ended:
                return LONG
            self._start = error.pos
            raise self._not_json(error.msg.removesuffix(" at")) from None
        except RecursionError:
            raise self.too_deep() from None
        except ValueError:
            raise self.error("a number is too long") from None
        if end > sure_until and not self._ended:
            return LONG
        self._at = end
        return value

    def back_up(self) -> None:
        """Return to the start of the value just taken."""
        self._at = self._start

    def elements(self) -> Iterator[int]:
        """Stop at each element of the array that `peek` found, for the caller to take."""
        return self._members("]")

    def fields(self) -> Iterator[str]:
        """Stop at each value of the object that `peek` found, for the caller to take."""
        for _ in self._members("}"):
            if self.peek() != '"':
                raise self._not_json("Expecting a field name in double quotes")
            key = self.value()
            if self.peek() != ":":
                raise self._not_json("Expecting ':'")
            self._at += 1
            self.peek()
            yield key

    def _members(self, closer: str) -> Iterator[int]:
        self._at += 1
        index = 0
        while (token := self.peek()) != closer:
            if index:
                if token != ",":
                    raise self._not_json(f"Expecting ',' or '{closer}'")
                self._at += 1
                self.peek()
            yield index
            index += 1
        self._at += 1

    def _not_json(self, cause: str) -> TranscriptError:
        before, found = self._text[: self._start].rstrip(), self._text[self._start :][:1]
        if not found or cause.startswith("Unterminated"):
            cause = "the file ends too soon"
        elif found in "]}" and before.endswith(","):
            cause = "a comma stands before a closing bracket"
        elif found.isalpha() and not before:
            cause = _HOW_TO_WRITE
        elif cause.startswith("Expecting"):
            cause = _STRAYS.get(found, cause)
        return self.error(f"not valid JSON: {cause[0].lower()}{cause[1:]}")

    def _read_more(self) -> None:
        line = self.line
        kept = self._text[self._at :]
        # Doubling keeps the repeated attempts at one long value linear in its length.
        room = MAX_ENTRY_CHARACTERS - len(kept)
        data = self._file.read(max(CHUNK_BYTES, min(len(kept), room)))
        self._ended = not data
        try:
            self._text = kept + self._decoder.decode(data, self._ended)
        except UnicodeDecodeError as error:
            line += kept.count("\n") + error.object.count(b"\n", 0, error.start)
            raise TranscriptError(self.name, "not UTF-8 text. Save it as UTF-8.", line) from None
        self._at = self._start = self._counted_to = 0


def _has_too_many_values(text: str) -> bool:
    def count(text: str) -> int:
        return sum(map(text.count, ",[{"))

    # Taking the strings out is slow, and seldom needed.
    return count(text) > MOST_VALUES and count(_STRING.sub("", text)) > MOST_VALUES

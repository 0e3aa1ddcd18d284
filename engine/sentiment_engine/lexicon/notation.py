"""Parses the notation in which language packs write their phrases.

A phrase is a row of parts, with spaces between:

    word        itself               a|b|c+d     one of these; `+` joins words
    stem*       any word so begun    [a|b]       optional
    @slot       any phrase in a slot ..          up to three words of the same clause
    ^ and $     the edge of a clause ~           an optional comma
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from sys import intern

from sentiment_engine.config import ConfigError
from sentiment_engine.text.tokens import BREAKS, PAUSE, tokenize

Row = tuple["Part", ...]


@dataclass(eq=False, slots=True)
class Part:
    """One of these words, or one of these rows. An empty row makes the part optional."""

    words: frozenset[str]
    rows: tuple[Row, ...] = ()


GAP = Part(frozenset())
_PLAIN_WORD = re.compile("[a-z]+")


class Parser:
    """Parts that are written alike are parsed once, and are the same object."""

    def __init__(self, slots: Mapping[str, Sequence[str]]) -> None:
        self._slots = slots
        self._parts = {
            "..": GAP,
            "^": Part(BREAKS),
            "$": Part(BREAKS),
            "~": Part(frozenset([PAUSE]), ((),)),
        }
        self._open_slots: set[str] = set()
        self.words: set[str] = set()
        """Every word and stem named so far. A stem keeps its star."""

    def row(self, phrase: str) -> Row:
        parts = self._parts
        return tuple([parts.get(text) or self._part(text) for text in phrase.split()])

    def widen_stems(self, stems: frozenset[str]) -> None:
        """Let a stem also stand for the longer words and stems that other phrases name."""
        longer = defaultdict(set)
        for word in self.words:
            for length in range(1, len(word) + 1):
                if word[:length] in stems:
                    longer[word[:length] + "*"].add(word)
        for part in self._parts.values():
            if found := [longer[word] for word in part.words if word in longer]:
                part.words = part.words.union(*found)

    def _part(self, text: str) -> Part:
        if text[0] == "[" and text[-1] == "]":
            part = _any_of([(), self.row(text[1:-1])])
        elif "|" in text:
            if "" in text.split("|"):
                raise ConfigError(f"{text!r} has an empty choice")
            part = self._choice(text.replace("+", " ").split("|"))
        elif "+" in text:
            part = _any_of([self.row(text.replace("+", " "))])
        elif text[0] == "@":
            part = self._slot(text[1:])
        else:
            part = self._literal(text)
        self._parts[text] = part
        return part

    def _choice(self, phrases: Sequence[str]) -> Part:
        # Most choices are plain words, and giving each a part of its own would slow every start.
        words = frozenset(map(intern, filter(_PLAIN_WORD.fullmatch, phrases)))
        self.words |= words
        others = [self.row(phrase) for phrase in phrases if phrase not in words]
        return _any_of([(Part(words),), *others]) if others else Part(words)

    def _slot(self, name: str) -> Part:
        if name not in self._slots:
            raise ConfigError(f"there is no slot @{name}; choose from: {', '.join(self._slots)}")
        if name in self._open_slots:
            raise ConfigError(f"the slot @{name} contains itself")
        self._open_slots.add(name)
        return self._choice(self._slots[name])

    def _literal(self, text: str) -> Part:
        if text.isascii() and text.isalpha():
            words = [text.lower()]
        elif "[" in text or "]" in text or not (words := tokenize(text)):
            raise ConfigError(f"{text!r} is not a word; inside [ ], join words with +")
        if len(words) > 1:
            stem = "*" if text.endswith("*") else ""
            return _any_of([self.row(" ".join(words) + stem)])
        word = intern(words[0] + "*" if text.endswith("*") else words[0])
        self.words.add(word)
        return Part(frozenset([word]))


def _any_of(rows: Iterable[Row]) -> Part:
    words: set[str] = set()
    longer: list[Row] = []
    for row in rows:
        if len(row) == 1 and row[0] is not GAP:
            words |= row[0].words
            longer += row[0].rows
        else:
            longer.append(row)
    return Part(frozenset(words), tuple(longer))

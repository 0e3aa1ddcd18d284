"""Finds phrases in tokens, at a cost that does not grow with the number of phrases.

A phrase is a row of parts, with spaces between:

    word        itself               a|b|c+d     one of these; `+` joins words
    stem*       any word so begun    [a|b]       optional
    @slot       any phrase in a slot ..          up to three words of the same clause
    ^ and $     the edge of a clause ~           an optional comma

All phrases form one automaton. Its nodes are built when first reached, so start-up stays short.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sentiment_engine.config import ConfigError
from sentiment_engine.tokens import BREAKS, PAUSE, tokenize

END = "<end>"
"""Closes a list of words, so that a search needs no check of its length."""
_ANY_WORD = "<word>"


@dataclass(eq=False, slots=True)
class _Part:
    words: frozenset[str]
    rows: tuple[tuple["_Part", ...], ...] = ()
    """Choices of several words. An empty row makes the part optional."""


_Thread = tuple[tuple[_Part, ...], str]
"""The parts that a phrase still needs, and its kind."""

_ONE = _Part(frozenset([_ANY_WORD]))
_SPECIAL = {
    "..": _Part(frozenset(), ((), (_ONE,), (_ONE, _ONE), (_ONE, _ONE, _ONE))),
    "^": _Part(BREAKS),
    "$": _Part(BREAKS),
    "~": _Part(frozenset([PAUSE]), ((),)),
}


class _Node(dict[str | None, "_Node | None"]):
    """Maps a word to the next node, or to None where no phrase goes on."""

    __slots__ = ("_nodes", "_steps", "kinds")

    def __init__(self, threads: Iterable[_Thread], nodes: dict[frozenset[_Thread], "_Node"]):
        self[END] = None
        self._nodes = nodes
        self._steps: defaultdict[frozenset[str], list[_Thread]] = defaultdict(list)
        kinds = set()
        waiting = list(threads)
        while waiting:
            parts, kind = waiting.pop()
            if not parts:
                kinds.add(kind)
                continue
            first, rest = parts[0], parts[1:]
            if first.words:
                self._steps[first.words].append((rest, kind))
            for row in first.rows:
                waiting.append((row + rest, kind))
        self.kinds = tuple(sorted(kinds))

    def __missing__(self, word: str | None) -> "_Node | None":
        threads = [] if word in BREAKS else [*self._steps.get(_ONE.words, ())]
        for words, more in self._steps.items():
            if word in words:
                threads += more
        self[word] = node = _node_for(threads, self._nodes) if threads else None
        return node


def _node_for(threads: list[_Thread], nodes: dict[frozenset[_Thread], _Node]) -> _Node:
    key = frozenset(threads)
    if key not in nodes:
        nodes[key] = _Node(key, nodes)
    return nodes[key]


class Phrases:
    """A compiled set of phrases, each of some kind."""

    def __init__(
        self,
        kinds: Mapping[str, Iterable[str]],
        slots: Mapping[str, Iterable[str]],
        always: frozenset[str],
    ) -> None:
        """A kind in `always` is found even where a longer phrase begins at the same word."""
        self._always = always
        parser = _Parser(slots)
        threads = [(parser.row(text), kind) for kind, texts in kinds.items() for text in texts]
        self.stems = frozenset(word[:-1] for word in parser.words if word.endswith("*"))
        self.words = frozenset(parser.words | BREAKS)
        if self.stems:
            parser.widen_stems(self.stems)
        self._first = _Node(threads, {})
        if self._first.kinds:
            raise ConfigError(
                f"a phrase of {self._first.kinds[0]} needs a word that is not optional"
            )

    def find(self, words: Sequence[str | None]) -> list[tuple[int, int, tuple[str, ...]]]:
        """The start, end and kinds of the longest phrase at each place.

        Each of `words` is in `self.words` or is None, and the last two are `STOP` and `END`.
        """
        first = self._first
        found = []
        start = -1
        for word in words:
            start += 1
            node = first[word]
            if node is None:
                continue
            kinds = node.kinds
            at = end = start + 1
            while (node := node[words[at]]) is not None:
                at += 1
                if node.kinds:
                    if kinds and not self._always.isdisjoint(kinds):
                        found.append((start, end, tuple(k for k in kinds if k in self._always)))
                    kinds = node.kinds
                    end = at
            if kinds:
                found.append((start, end, kinds))
        return found


class _Parser:
    def __init__(self, slots: Mapping[str, Iterable[str]]) -> None:
        self._slots = slots
        self._parts = dict(_SPECIAL)
        self._open_slots: set[str] = set()
        self.words: set[str] = set()

    def row(self, phrase: str) -> tuple[_Part, ...]:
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

    def _part(self, text: str) -> _Part:
        if text[0] == "[" and text[-1] == "]":
            part = self._any_of([(), self.row(text[1:-1])])
        elif "|" in text:
            if "" in text.split("|"):
                raise ConfigError(f"{text!r} has an empty choice")
            part = self._any_of(self.row(choice.replace("+", " ")) for choice in text.split("|"))
        elif "+" in text:
            part = self._any_of([self.row(text.replace("+", " "))])
        elif text[0] == "@":
            part = self._slot(text[1:])
        else:
            part = self._literal(text)
        self._parts[text] = part
        return part

    def _any_of(self, rows: Iterable[tuple[_Part, ...]]) -> _Part:
        words: set[str] = set()
        longer: list[tuple[_Part, ...]] = []
        for row in rows:
            if len(row) == 1:
                words |= row[0].words
                longer += row[0].rows
            else:
                longer.append(row)
        return _Part(frozenset(words), tuple(longer))

    def _slot(self, name: str) -> _Part:
        if name not in self._slots:
            raise ConfigError(f"there is no slot @{name}; choose from: {', '.join(self._slots)}")
        if name in self._open_slots:
            raise ConfigError(f"the slot @{name} contains itself")
        self._open_slots.add(name)
        return self._any_of(map(self.row, self._slots[name]))

    def _literal(self, text: str) -> _Part:
        if text.isascii() and text.isalpha():
            words = [text.lower()]
        elif "[" in text or "]" in text or not (words := tokenize(text)):
            raise ConfigError(f"{text!r} is not a word; inside [ ], join words with +")
        if len(words) > 1:
            stem = "*" if text.endswith("*") else ""
            return self._any_of([self.row(" ".join(words) + stem)])
        word = words[0] + "*" if text.endswith("*") else words[0]
        self.words.add(word)
        return _Part(frozenset([word]))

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
from sentiment_engine.text.tokens import BREAKS, PAUSE, tokenize

END = "<end>"
"""Closes a list of words, so that a search needs no check of its length."""
_ANY_WORD = "<word>"
_MOST_EDGES = 500_000
"""Past this the automaton starts afresh, so that no run of odd input can fill the memory."""


@dataclass(eq=False, slots=True)
class _Part:
    words: frozenset[str]
    rows: tuple[tuple["_Part", ...], ...] = ()
    """Choices of several words. An empty row makes the part optional."""


_ONE = _Part(frozenset([_ANY_WORD]))
_SPECIAL = {
    "..": _Part(frozenset(), ((), (_ONE,), (_ONE, _ONE), (_ONE, _ONE, _ONE))),
    "^": _Part(BREAKS),
    "$": _Part(BREAKS),
    "~": _Part(frozenset([PAUSE]), ((),)),
}


_Thread = tuple[_Part, "_Thread"] | str
"""The part that a phrase waits for and the rest of it or, once it is complete, its kind."""
_Step = tuple[frozenset[str], _Thread]
_Ways = tuple[tuple[_Step, ...], str | None]
"""How a thread can go on, and its kind if it may end here."""
_Node = tuple[dict[str | None, "_Node | None"], tuple[str, ...], list[_Step]]
"""The next node for each word met so far, the kinds that end here, and the ways to go on.

Plain tuples and dicts, because `find` is the engine's hottest loop.
"""


class Phrases:
    """A compiled set of phrases, each of some kind."""

    def __init__(
        self,
        kinds: Mapping[str, Iterable[str]],
        slots: Mapping[str, Iterable[str]],
        always: frozenset[str],
    ) -> None:
        """A kind in `always` is found even where a longer phrase begins at the same word."""
        parser = _Parser(slots)
        threads = [
            _chain(parser.row(text), kind) for kind, texts in kinds.items() for text in texts
        ]
        stems = frozenset(word[:-1] for word in parser.words if word.endswith("*"))
        if stems:
            parser.widen_stems(stems)
        self.words = frozenset(parser.words | BREAKS)
        self.stems: dict[str, tuple[str, ...]] = {}
        """By their first two letters, longest first."""
        for stem in sorted(stems, key=len, reverse=True):
            self.stems[stem[:2]] = (*self.stems.get(stem[:2], ()), stem)
        self._always = always
        self._learnt = 0
        self._ways: dict[_Thread, _Ways] = {}
        self._nodes: dict[frozenset[_Thread], _Node] = {}
        self._first, empty, steps = self._node(threads)
        if empty:
            raise ConfigError(f"a phrase of {empty[0]} needs a word that is not optional")
        # Too many phrases begin here to look through them all for each new word.
        self._openings: defaultdict[str | None, list[_Step]] = defaultdict(list)
        for step in steps:
            for word in step[0]:
                self._openings[word].append(step)
        if _ANY_WORD in self._openings:
            raise ConfigError("a phrase cannot begin with ..")

    def stem(self, token: str) -> str | None:
        """The longest stem that begins this token, spelled as in `words`."""
        stems = self.stems.get(token[:2], ())
        if token.startswith(stems):
            for stem in stems:
                if token.startswith(stem):
                    return stem + "*"
        return None

    def find(self, words: Sequence[str | None]) -> list[tuple[int, int, tuple[str, ...]]]:
        """The start, end and kinds of the longest phrase at each place.

        Each of `words` is in `self.words` or is None, and the last is `END`.
        """
        first = self._first
        found = []
        start = -1
        for word in words:
            start += 1
            try:
                node = first[word]
            except KeyError:
                node = first[word] = self._next(self._openings.get(word, []), word)
            if node is None:
                continue
            edges, kinds, steps = node
            at = end = start + 1
            while True:
                try:
                    node = edges[words[at]]
                except KeyError:
                    node = edges[words[at]] = self._next(steps, words[at])
                if node is None:
                    break
                at += 1
                edges, longer, steps = node
                if longer:
                    if kinds and not self._always.isdisjoint(kinds):
                        found.append((start, end, tuple([k for k in kinds if k in self._always])))
                    kinds, end = longer, at
            if kinds:
                found.append((start, end, kinds))
        return found

    def _next(self, steps: list[_Step], word: str | None) -> _Node | None:
        self._learnt += 1
        if self._learnt % _MOST_EDGES == 0:
            self._nodes.clear()
            self._first.clear()
        wild = None if word in BREAKS else _ONE.words
        threads = [rest for words, rest in steps if word in words or words is wild]
        return self._node(threads) if threads else None

    def _node(self, threads: list[_Thread]) -> _Node:
        key = frozenset(threads)
        if key not in self._nodes:
            steps: list[_Step] = []
            kinds = set()
            for thread in key:
                more, kind = self._ways.get(thread) or self._unfold(thread)
                steps += more
                if kind:
                    kinds.add(kind)
            self._nodes[key] = ({END: None}, tuple(sorted(kinds)), steps)
        return self._nodes[key]

    def _unfold(self, thread: _Thread) -> _Ways:
        if isinstance(thread, str):
            return (), thread
        part, rest = thread
        steps: tuple[_Step, ...] = ((part.words, rest),) if part.words else ()
        kind = None
        for row in part.rows:
            branch = _chain(row, rest)
            more, ends = (not row and self._ways.get(branch)) or self._unfold(branch)
            steps, kind = steps + more, kind or ends
        self._ways[thread] = steps, kind
        return steps, kind


def _chain(parts: tuple[_Part, ...], rest: _Thread) -> _Thread:
    for part in reversed(parts):
        rest = (part, rest)
    return rest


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

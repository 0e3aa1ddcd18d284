"""Decides whether a message asks for a human, from parts that combine within a clause.

The parts have an automaton of their own, so they cannot mask a cue or move any score.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, product

from sentiment_engine.lexicon.phrases import CLAUSE_ENDS, Match, Phrases, framed

PARTS = frozenset((
    "not_a_bot", "staff", "anyone", "asking", "contact", "want", "ending", "take_over", "assist",
    "article", "request", "insistence", "filler", "new_clause", "other_sense", "veto_before",
    "veto_after", "veto_message",
))  # fmt: skip
"""The lists of a pack's `[human]` table that hold phrases. The English pack explains each."""
LISTS = (*sorted(PARTS), "keywords", "often_mistyped")
_KEY_PARTS = ("staff", "not_a_bot", "request", "insistence", "contact", "take_over")
"""Every way of asking needs one of these, and most messages with a keyword have none."""

Span = tuple[int, int]
"""The first word, and the word after the last."""

_REACH = 3
"""How many words may stand between two parts of a request."""
_LONG_REACH = 8
"""The same for the parts that govern a whole clause."""
_SHORT = 45
"""In a message of more tokens, parts that are far apart have little to do with each other."""
_RUN_TOGETHER = 9
"""From this length, a message of one word may be several words without spaces."""
_VOWELS = "aeiou"
_STRETCH = re.compile(r"(.)\1\1+")


class HumanRequests:
    def __init__(self, lists: Mapping[str, list[str]], slots: Mapping[str, list[str]]) -> None:
        self._lists, self._slots = {name: lists.get(name, []) for name in LISTS}, slots
        names = ("staff", "anyone", "keywords")
        keywords = {phrase for name in names for phrase in self._lists[name] if " " not in phrase}
        meant = {typo: word for word in self._lists["often_mistyped"] for typo in _typos(word)}
        self._meant = {typo: word for typo, word in meant.items() if typo not in keywords}
        self._keywords = keywords | {typo for typo, word in meant.items() if word in keywords}

    @cached_property
    def _inner_words(self) -> re.Pattern[str]:
        return re.compile(f"({'|'.join(map(re.escape, self._lists['often_mistyped']))})")

    @cached_property
    def _key_parts(self) -> Phrases:
        return Phrases({part: self._lists[part] for part in _KEY_PARTS}, self._slots)

    @cached_property
    def _all_parts(self) -> Phrases:
        return Phrases({part: self._lists[part] for part in PARTS}, self._slots, PARTS)

    def prepare(self) -> None:
        """Compile now rather than on first use."""
        _ = self._key_parts, self._all_parts

    def is_in(self, tokens: list[str], cue_spans: Sequence[Span], stretched: bool) -> bool:
        """`cue_spans` are where the `wants_human` cue fired. The vetoes apply to them too."""
        if stretched:
            tokens = [_STRETCH.sub(r"\1", token) for token in tokens]
        if len(tokens) == 1 and len(tokens[0]) >= _RUN_TOGETHER and not cue_spans:
            tokens = [*filter(None, self._inner_words.split(tokens[0]))]
        if not cue_spans and self._keywords.isdisjoint(tokens):
            return False
        words = framed(map(self._meant.get, tokens, tokens))
        if not cue_spans and not self._key_parts.find(words):
            return False
        message = _Parts(words, self._all_parts.find(words))
        candidates = [*((start + 1, end + 1) for start, end in cue_spans), *message.requests()]
        return not all(map(message.is_vetoed, candidates))


class _Parts:
    """The parts that one message holds."""

    def __init__(self, words: list[str], matches: list[Match]) -> None:
        self._words = words
        self._spans: dict[str, list[Span]] = {part: [] for part in PARTS}
        for start, end, found, _ in matches:
            for phrase in found:
                self._spans[phrase.kind].append(self._without_marks(start, end))
        opens = {start for start, _ in self._spans["new_clause"]}
        self._clause = [*accumulate(w in CLAUSE_ENDS or at in opens for at, w in enumerate(words))]
        self._other_senses = self._places("other_sense")
        # "I don't want" declines nothing in "I don't want a bot".
        insisted = self._places("insistence")
        self._vetoes = [veto for veto in self._spans["veto_before"] if veto[1] - 1 not in insisted]

    def requests(self) -> Iterator[Span]:
        spans = self._spans
        staff = [*filter(self._is_meant, spans["not_a_bot"] + spans["staff"])]
        people = [*staff, *filter(self._is_meant, spans["anyone"])]
        # "A manager" is a person in "get me a manager now", and not in "get me a manager account".
        endings = {start for start, _ in spans["ending"]}
        named = [s for s in staff if s[1] in endings or self._words[s[1]] in CLAUSE_ENDS]
        yield from spans["request"]
        yield from self._joined(spans["contact"], people)
        yield from self._joined(spans["want"], named + spans["not_a_bot"])
        yield from self._joined(people, spans["take_over"])
        yield from self._joined(staff, spans["assist"])
        if not all(map(self.is_vetoed, spans["insistence"])):
            yield from people + spans["contact"] + spans["take_over"]
        if len(self._words) <= _SHORT:
            if spans["asking"]:
                yield from spans["not_a_bot"]
            any_one = [b for a, b in product(spans["article"], named) if self._leads(a, b, 1)]
            yield from self._joined(spans["asking"] + spans["want"], any_one, _LONG_REACH)
            padding = self._places("filler", "not_a_bot", "staff", "anyone")
            yield from (span for span in staff if self._stands_alone(span, padding))

    def is_vetoed(self, request: Span) -> bool:
        spans, request = self._spans, self._without_marks(*request)
        return (
            bool(spans["veto_message"])
            or not self._is_meant(request)
            or any(self._leads(veto, request, _LONG_REACH) for veto in self._vetoes)
            or any(self._leads(request, veto) for veto in spans["veto_after"])
        )

    def _joined(self, firsts: list[Span], seconds: list[Span], reach: int = _REACH) -> list[Span]:
        return [(a[0], b[1]) for a, b in product(firsts, seconds) if self._leads(a, b, reach)]

    def _leads(self, first: Span, second: Span, reach: int = _REACH) -> bool:
        """Whether the second overlaps the first, or follows it closely in the same clause."""
        if second[0] < first[1]:
            return first[0] < second[1]
        same_clause = self._clause[first[1] - 1] == self._clause[second[0]]
        return same_clause and second[0] - first[1] <= reach

    def _stands_alone(self, span: Span, padding: set[int]) -> bool:
        """Whether nothing but padding lies between the span and a mark on either side."""
        before, after = span[0] - 1, span[1]
        while before in padding:
            before -= 1
        while after in padding:
            after += 1
        return self._words[before] in CLAUSE_ENDS and self._words[after] in CLAUSE_ENDS

    def _is_meant(self, span: Span) -> bool:
        return self._other_senses.isdisjoint(range(*span))

    def _places(self, *parts: str) -> set[int]:
        return {at for part in parts for span in self._spans[part] for at in range(*span)}

    def _without_marks(self, start: int, end: int) -> Span:
        """A phrase with ^ or $ has matched the mark beside it."""
        words = self._words
        return start + (words[start] in CLAUSE_ENDS), end - (words[end - 1] in CLAUSE_ENDS)


def _typos(word: str) -> Iterator[str]:
    """The word with a letter after the first doubled, swapped, dropped or made another vowel."""
    for at in range(1, len(word)):
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        yield head + letter * 2 + tail
        if tail:
            yield head + tail[0] + letter + tail[1:]
            yield head + tail
        if letter in _VOWELS:
            yield from (head + vowel + tail for vowel in _VOWELS)

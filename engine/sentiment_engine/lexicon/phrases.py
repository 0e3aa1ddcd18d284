"""Searches a message's tokens for the phrases of a language pack."""

from collections.abc import Iterable, Mapping, Sequence
from sys import intern

from sentiment_engine.config import ConfigError
from sentiment_engine.lexicon.automaton import Gap, Node, Phrase, build, one_of_each_kind
from sentiment_engine.lexicon.notation import Parser
from sentiment_engine.text.tokens import BREAKS, STOP

END = "<end>"
"""Closes a list of words, so that a search needs no check of its length."""
CLAUSE_ENDS = BREAKS | {END}

Match = tuple[int, int, tuple[Phrase, ...], tuple[int, ...]]
"""The first word, the word after the last, the phrases, and the places that their gaps skipped."""
_Position = tuple[int, Node, tuple[int, ...]]
"""A position in the words, the node there, and the positions that gaps skipped."""


def framed(words: Iterable[str]) -> list[str]:
    """Words as `Phrases.find` takes them, so that both ends are the edge of a clause."""
    return [STOP, *words, STOP, END]


class Phrases:
    """A compiled set of phrases, each of some kind."""

    def __init__(
        self,
        kinds: Mapping[str, Iterable[str]],
        slots: Mapping[str, Sequence[str]],
        always: frozenset[str] = frozenset(),
    ) -> None:
        """A kind in `always` is found even where a longer phrase begins at the same word."""
        parser = Parser(slots)
        try:
            rows = [
                (parser.row(text), Phrase(intern(kind), text))
                for kind in kinds
                for text in kinds[kind]
            ]
            stems = frozenset(word[:-1] for word in parser.words if word.endswith("*"))
            if stems:
                parser.widen_stems(stems)
            root = build(rows)
        except RecursionError:
            raise ConfigError("a phrase has too many parts") from None
        if root.ends:
            raise ConfigError(f"a phrase of {root.ends[0].kind} needs a word that is not optional")
        if root.gap:
            raise ConfigError("a phrase cannot begin with ..")
        self._first = root.edges
        self._always = always
        self.words = frozenset(parser.words | BREAKS)
        self.stems: dict[str, tuple[str, ...]] = {}
        """By their first two letters, longest first."""
        for stem in sorted(stems, key=len, reverse=True):
            self.stems[stem[:2]] = (*self.stems.get(stem[:2], ()), stem)

    def stem(self, token: str) -> str | None:
        """The longest stem that begins this token, spelled as in `words`."""
        stems = self.stems.get(token[:2], ())
        if token.startswith(stems):
            for stem in stems:
                if token.startswith(stem):
                    return stem + "*"
        return None

    def find(self, words: Sequence[str]) -> list[Match]:
        """The longest phrases that begin at each of some `framed` words, in order."""
        found: list[Match] = []
        positions: list[_Position] = []
        for second, node in enumerate(map(self._first.get, words), 1):
            # Most words that could open a phrase are ruled out by the next.
            if node is None or not (words[second] in node.edges or node.ends or node.gap):
                continue
            at = second
            while node is not None:
                if node.ends:
                    positions.append((at, node, ()))
                gap = node.gap
                if gap and (
                    gap.closes or not gap.next_words.isdisjoint(words[at : at + gap.reach])
                ):
                    positions += _beyond(gap, words, at)
                node = node.edges.get(words[at])
                at += 1
            if positions:
                if len(positions) == 1:
                    end, last, skipped = positions.pop()
                    found.append((second - 1, end, last.ends, skipped))
                else:
                    found += self._longest(second - 1, positions)
                    positions.clear()
        return found

    def _longest(self, start: int, positions: list[_Position]) -> list[Match]:
        positions.sort(key=_by_length)
        end, _, skipped = positions[-1]
        found: list[Match] = []
        longest: tuple[Phrase, ...] = ()
        for at, node, _ in positions:
            if at == end:
                longest += node.ends
                continue
            for phrase in node.ends:
                if phrase.kind in self._always:
                    found.append((start, at, (phrase,), ()))
        found.append((start, end, one_of_each_kind(longest), skipped))
        return found


def _beyond(gap: Gap, words: Sequence[str], at: int) -> list[_Position]:
    """Every place at which a phrase is complete, for a search that crosses this gap."""
    complete = []
    # Several gaps can reach one place in many ways, and one of them is enough.
    tried = {(at, gap)}
    forks = _across(gap, words, at, ())
    node: Node | None
    for at, node, skipped in forks:
        while node is not None:
            if node.ends:
                complete.append((at, node, skipped))
            if node.gap and (at, node.gap) not in tried:
                tried.add((at, node.gap))
                forks += _across(node.gap, words, at, skipped)
            node = node.edges.get(words[at])
            at += 1
    return complete


def _across(gap: Gap, words: Sequence[str], at: int, skipped: tuple[int, ...]) -> list[_Position]:
    """The places after a gap at which a phrase can go on."""
    forks = []
    for place, node in enumerate(gap.after, at):
        if node.ends or words[place] in node.edges:
            forks.append((place, node, (*skipped, *range(at, place))))
        if words[place] in CLAUSE_ENDS:
            break
    return forks


def _by_length(arrival: _Position) -> tuple[int, int]:
    """Longer matches sort last, and among equals the one that skipped fewest words."""
    return arrival[0], -len(arrival[2])

"""Compiles phrases into one immutable automaton over words.

A word leads from a node to one node at most, so the cost of a search does not grow with the
number of phrases. Only a gap forks it: as ordinary edges, gaps would multiply the nodes.
"""

import gc
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sentiment_engine.lexicon.notation import GAP, Part, Row

_GAP_WORDS = 3


class Phrase(NamedTuple):
    kind: str
    text: str


@dataclass(eq=False, slots=True)
class Node:
    edges: dict[str, "Node"]
    ends: tuple[Phrase, ...] = ()
    """The phrases that are complete here, one of each kind."""
    gap: "Gap | None" = None


@dataclass(eq=False, slots=True)
class Gap:
    """The `..` of a phrase, together with any that follow it at once."""

    rest: Node
    """What follows the first `..`."""
    after: tuple[Node, ...]
    """Where the search goes on when it has skipped no word, one word, and so on."""
    next_words: frozenset[str]
    """The words that can follow. Most gaps are ruled out by a look for these."""
    reach: int
    closes: bool
    """Whether it can be the end of a phrase, which then needs no next word."""


def build(phrases: Iterable[tuple[Row, Phrase]]) -> Node:
    # The garbage collector would take a third of the time, and these objects form no cycles.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _Builder().tree(list(phrases), 0)
    finally:
        if was_collecting:
            gc.enable()


def one_of_each_kind(phrases: Sequence[Phrase]) -> tuple[Phrase, ...]:
    if len(phrases) < 2:
        return tuple(phrases)
    return tuple(dict(sorted((phrase.kind, phrase) for phrase in phrases)).values())


_NO_EDGES: dict[str, Node] = {}


class _Builder:
    def __init__(self) -> None:
        self._unions: dict[frozenset[Node], Node] = {}
        self._gaps: dict[Node, Gap] = {}

    def tree(self, phrases: list[tuple[Row, Phrase]], depth: int) -> Node:
        """The node for the rest of some phrases, which share their first `depth` parts."""
        if len(phrases) == 1:
            row, phrase = phrases[0]
            return self._row(row[depth:], Node(_NO_EDGES, (phrase,)))
        by_part: dict[Part, list[tuple[Row, Phrase]]] = {}
        choices = []
        for row, phrase in phrases:
            if len(row) == depth:
                choices.append(Node(_NO_EDGES, (phrase,)))
            else:
                by_part.setdefault(row[depth], []).append((row, phrase))
        for part, sharing in by_part.items():
            choices.append(self._row((part,), self.tree(sharing, depth + 1)))
            if depth == 0:  # Other openings seldom share these, and they take much memory.
                self._unions.clear()
        return self._union(choices)

    def _row(self, row: Row, node: Node) -> Node:
        """The node from which this row leads to `node`."""
        for part in reversed(row):
            if part is GAP:
                node = Node(_NO_EDGES, (), self._gap(node))
            elif part.rows:
                choices = [self._row(longer, node) for longer in part.rows]
                node = self._union([Node(dict.fromkeys(part.words, node)), *choices])
            else:
                node = Node(dict.fromkeys(part.words, node))
        return node

    def _gap(self, rest: Node) -> Gap:
        if rest not in self._gaps:
            near = Node(rest.edges, rest.ends)
            further: tuple[Node, ...] = ()
            if rest.gap:
                near, further = self._union([near, rest.gap.after[0]]), rest.gap.after[1:]
            after = (*[near] * (_GAP_WORDS + 1), *further)
            self._gaps[rest] = Gap(rest, after, frozenset(near.edges), len(after), bool(near.ends))
        return self._gaps[rest]

    def _union(self, nodes: list[Node]) -> Node:
        """One node that goes wherever any of these goes."""
        key = frozenset(nodes)
        if len(key) == 1:
            return nodes[0]
        if key in self._unions:
            return self._unions[key]
        edges: dict[str, Node] = {}
        shared: dict[str, list[Node]] = {}
        ends: tuple[Phrase, ...] = ()
        gaps = []
        for node in key:
            if edges and node.edges:
                for word in edges.keys() & node.edges.keys():
                    shared.setdefault(word, [edges[word]]).append(node.edges[word])
            edges |= node.edges
            ends += node.ends
            if node.gap:
                gaps.append(node.gap.rest)
        for word, targets in shared.items():
            edges[word] = self._union(targets)
        union = Node(edges, one_of_each_kind(ends), self._gap(self._union(gaps)) if gaps else None)
        self._unions[key] = union
        return union

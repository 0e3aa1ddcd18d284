"""Applies `data/wording.toml`: everyday words and pairs that each tip a score a little.

A message's entries are added up into one cue for each score, so no window holds a word.
"""

from collections.abc import Iterator
from itertools import pairwise
from sys import intern

from sentiment_engine import data_files
from sentiment_engine.lexicon.cues import HEATED, Cues
from sentiment_engine.lexicon.modifiers import Hit
from sentiment_engine.text.tokens import STOP

KINDS = {
    "setback": ("setback_wording", "routine_wording"),
    "cause": ("breakage_wording", "dispute_wording"),
    "frustration": ("tense_wording", "calm_wording"),
    "playfulness": ("playful_wording", "earnest_wording"),
    "curiosity": ("curious_wording", "practical_wording"),
}
"""For each table, the cue for a sum above zero and the cue for one below."""
FACTS = ("setback", "cause")
"""The tables that are not of a mood."""
STRONGEST = {name: 2.0 if name in FACTS else 0.8 for name in KINDS}
"""Wording alone must start no strategy."""
_WORTH_CITING = 0.3
_SHORT_TOKENS = 8

Entry = str | tuple[str, str]


def _read_table() -> dict[Entry, list[int]]:
    """Each entry's weight for each score, in hundredths, so that sums do not depend on order."""
    table: dict[Entry, list[int]] = {}
    for column, name in enumerate(KINDS):
        for text, weight in data_files.load("wording")[name].items():
            first, _, second = map(intern, text.partition(" "))
            entry = (first, second) if second else first
            table.setdefault(entry, [0] * len(KINDS))[column] = round(weight * 100)
    return table


_TABLE = _read_table()
_WORDS = frozenset(entry for entry in _TABLE if isinstance(entry, str))
_PAIRS = frozenset(_TABLE.keys() - _WORDS)
_COLUMNS = [(*KINDS[name], STRONGEST[name]) for name in KINDS]


def pairs(tokens: list[str]) -> Iterator[tuple[str, str]]:
    """Each token with the one before it. A full stop stands before the first."""
    return pairwise([STOP, *tokens])


def length_discount(tokens: list[str]) -> float:
    """A long message holds more entries, and each says less about it."""
    return float((_SHORT_TOKENS / len(tokens)) ** 0.25) if len(tokens) > _SHORT_TOKENS else 1.0


def counts_for_moods(cues: Cues) -> bool:
    """Where a heated phrase has fired, its words are not counted a second time."""
    return HEATED.isdisjoint(cues)


def add_cues(cues: Cues, tokens: list[str], distinct: set[str]) -> None:
    found = [*_WORDS & distinct, *_PAIRS.intersection(pairs(tokens))]
    to_tenths = length_discount(tokens) / 10
    wanted = _COLUMNS if counts_for_moods(cues) else _COLUMNS[: len(FACTS)]
    columns = zip(*map(_TABLE.__getitem__, found), strict=True)
    for (above, below, strongest), column in zip(wanted, columns, strict=False):
        if tenths := round(sum(column) * to_tenths):
            cues[above if tenths > 0 else below] = min(abs(tenths) / 10, strongest)


def hits(cues: Cues, tokens: list[str]) -> Iterator[Hit]:
    """The entries that tip the message towards a mood, for a caller that still has the text."""
    tipped = dict(cues)
    add_cues(tipped, tokens, set(tokens))
    for column, (name, (kind, _)) in enumerate(KINDS.items()):
        if name in FACTS or tipped.get(kind, 0) < _WORTH_CITING:
            continue
        for at, pair in enumerate(pairs(tokens)):
            if pair in _TABLE and _TABLE[pair][column] > 0:
                yield max(0, at - 1), at + 1, kind, " ".join(pair)
            elif pair[1] in _TABLE and _TABLE[pair[1]][column] > 0:
                yield at, at + 1, kind, pair[1]

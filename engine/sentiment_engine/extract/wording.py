"""Applies `data/wording.toml`: everyday words that each tip a score a little.

A message's words are added up into one cue for each score, so no window holds a word.
"""

from collections.abc import Iterator
from sys import intern

from sentiment_engine import data_files
from sentiment_engine.lexicon.cues import HEATED, Cues
from sentiment_engine.lexicon.modifiers import Hit

KINDS = {
    "setback": ("setback_wording", "routine_wording"),
    "frustration": ("tense_wording", "calm_wording"),
    "playfulness": ("playful_wording", "earnest_wording"),
    "curiosity": ("curious_wording", "practical_wording"),
}
"""For each table, the cue for a sum above zero and the cue for one below. The moods come last."""
STRONGEST = {name: 2.0 if name == "setback" else 0.8 for name in KINDS}
"""Wording alone must start no strategy."""
_FEWEST_TENTHS = 2
"""A smaller sum changes no reading enough to be worth a cue."""
_WORTH_CITING = 0.3
_SHORT_TOKENS = 8


def _read_table() -> dict[str, list[int]]:
    """Each word's weight for each score, in hundredths, so that sums do not depend on order."""
    table: dict[str, list[int]] = {}
    for column, name in enumerate(KINDS):
        for word, weight in data_files.load("wording")[name].items():
            table.setdefault(intern(word), [0] * len(KINDS))[column] = round(weight * 100)
    return table


_TABLE = _read_table()
_WORDS = frozenset(_TABLE)
_COLUMNS = [(*KINDS[name], STRONGEST[name]) for name in KINDS]


def length_discount(tokens: list[str]) -> float:
    """A long message holds more words, and each says less about it."""
    return float((_SHORT_TOKENS / len(tokens)) ** 0.25) if len(tokens) > _SHORT_TOKENS else 1.0


def counts_for_moods(cues: Cues) -> bool:
    """Where a heated phrase has fired, its words are not counted a second time."""
    return HEATED.isdisjoint(cues)


def add_cues(cues: Cues, tokens: list[str], distinct: set[str]) -> None:
    to_tenths = length_discount(tokens) / 10
    wanted = _COLUMNS if counts_for_moods(cues) else _COLUMNS[:1]
    columns = zip(*map(_TABLE.__getitem__, _WORDS & distinct), strict=True)
    for (above, below, strongest), column in zip(wanted, columns, strict=False):
        if abs(tenths := round(sum(column) * to_tenths)) >= _FEWEST_TENTHS:
            cues[above if tenths > 0 else below] = min(abs(tenths) / 10, strongest)


def hits(cues: Cues, tokens: list[str]) -> Iterator[Hit]:
    """The words that tip the message towards a mood, for a caller that still has the text."""
    tipped = dict(cues)
    add_cues(tipped, tokens, set(tokens))
    for column, (name, (kind, _)) in enumerate(KINDS.items()):
        if name != "setback" and tipped.get(kind, 0) >= _WORTH_CITING:
            for at, word in enumerate(tokens):
                if word in _TABLE and _TABLE[word][column] > 0:
                    yield at, at + 1, kind, word

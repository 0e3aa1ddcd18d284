"""Shares of turns, with intervals that allow for turns coming in conversations."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

_Z_95 = 1.96
_ASSUMED_CORRELATION = 0.25
"""How alike two turns of one conversation are taken to be, until many conversations say."""
_ASSUMPTION_WORTH_CONVERSATIONS = 10


@dataclass(frozen=True, slots=True)
class Rate:
    """So many for each 100 turns, and its 95% interval."""

    count: int
    per_100: float
    low: float
    high: float

    def is_above(self, other: "Rate") -> bool:
        return self.low > other.high


def rate(counts: Sequence[int], sizes: Sequence[int]) -> Rate:
    """Wilson's interval, on as many independent turns as these conversations are worth.

    Each conversation gives how many of its turns count, and how many turns it has.
    """
    count, turns = sum(counts), sum(sizes)
    if not turns:
        return Rate(0, 0.0, 0.0, 100.0)
    share = count / turns
    pull = _Z_95**2 * _design_effect(counts, sizes, share) / turns
    centre = (share + pull / 2) / (1 + pull)
    reach = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low, high = max(0.0, centre - reach), min(1.0, centre + reach)
    return Rate(count, round(100 * share, 1), round(100 * low, 1), round(100 * high, 1))


def _design_effect(counts: Sequence[int], sizes: Sequence[int], share: float) -> float:
    """How many turns tell as much as one independent turn would."""
    turns, freedom = sum(sizes), len(sizes) - 1
    usual_size = sum(size * size for size in sizes) / turns
    assumed = 1 + (usual_size - 1) * _ASSUMED_CORRELATION
    if not freedom or share in (0, 1):
        return assumed
    spread = sum((count - share * size) ** 2 for count, size in zip(counts, sizes, strict=True))
    seen = max(1.0, spread * len(sizes) / freedom / (turns * share * (1 - share)))
    # A few conversations can agree by luck, so they may widen the assumption but barely narrow it.
    # One long conversation among short ones is still only a few.
    worth = turns / usual_size - 1
    trust = worth / (worth + _ASSUMPTION_WORTH_CONVERSATIONS)
    return max(seen, trust * seen + (1 - trust) * assumed)

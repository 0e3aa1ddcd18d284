"""95% intervals for a share of turns, allowing for turns of one conversation being alike.

The holdout dashboard repeats `Sums.variance` and the large-sample `difference` in PromQL, and a
test keeps the two in step.
"""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from math import hypot, sqrt
from typing import NamedTuple, Self

ENOUGH_CONVERSATIONS = 30
"""From this many on each side, the variance between conversations can be trusted by itself."""
_T_95 = 2.04
"""Student's t at that many conversations."""
_Z_95 = 1.96
_LEAST_SPREAD = 1
"""Keeps a side whose turns are all alike from being taken as certain."""
_PRIOR_CORRELATION = 0.25
"""How alike two turns of one conversation are assumed to be, until the data show it."""
_PRIOR_WEIGHT_CONVERSATIONS = 10


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Sums:
    """Totals over conversations, of their turns and of the hits: the turns that are counted."""

    conversations: float = 0
    turns: float = 0
    hits: float = 0
    turns_squared: float = 0
    hits_squared: float = 0
    turns_by_hits: float = 0

    @classmethod
    def of(cls, conversations: Iterable[tuple[int, int]]) -> Self:
        """Each conversation gives its number of turns and its number of hits."""
        rows = [(min(t, 1), t, h, t * t, h * h, t * h) for t, h in conversations]
        return cls(*map(sum, zip(*rows, strict=True)))

    @classmethod
    def of_one(cls, turns: int, hits: int) -> Self:
        return cls.of([(turns, hits)])

    def replacing(self, old: "Sums", new: "Sums") -> "Sums":
        """With one conversation grown. No sum falls, so each can be a Prometheus counter."""
        rows = zip(astuple(self), astuple(old), astuple(new), strict=True)
        return Sums(*(total - before + after for total, before, after in rows))

    @property
    def share(self) -> float:
        return self.hits / self.turns

    @property
    def spread(self) -> float:
        """The sum of squares of each conversation's hits, less those that `share` predicts."""
        share = self.share
        spread = self.hits_squared - 2 * share * self.turns_by_hits + share**2 * self.turns_squared
        return max(spread, 0)

    @property
    def variance(self) -> float:
        """The cluster-robust variance of `share`. It needs two conversations."""
        unbiased = self.conversations / (self.conversations - 1)
        return (self.spread + _LEAST_SPREAD) * unbiased / self.turns**2


def share(sums: Sums) -> Estimate:
    """Wilson's interval, on as many independent turns as these conversations are worth."""
    if not sums.turns:
        return Estimate(0.0, 0.0, 1.0)
    value, pull = sums.share, _Z_95**2 * _design_effect(sums) / sums.turns
    centre = (value + pull / 2) / (1 + pull)
    margin = sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Estimate(
        value, max(0.0, min(value, centre - margin)), min(1.0, max(value, centre + margin))
    )


def difference(first: Sums, second: Sums) -> Estimate:
    """The first share less the second. With few conversations it is Newcombe's interval."""
    a, b = share(first), share(second)
    value = a.value - b.value
    if min(first.conversations, second.conversations) >= ENOUGH_CONVERSATIONS:
        below = above = _T_95 * sqrt(first.variance + second.variance)
    else:
        below = hypot(a.value - a.low, b.high - b.value)
        above = hypot(a.high - a.value, b.value - b.low)
    return Estimate(value, value - below, value + above)


def _design_effect(sums: Sums) -> float:
    """How many of these turns tell as much as one independent turn would."""
    usual_size = sums.turns_squared / sums.turns
    assumed = 1 + (usual_size - 1) * _PRIOR_CORRELATION
    if sums.conversations < 2 or sums.share in (0, 1):
        return assumed
    unbiased = sums.conversations / (sums.conversations - 1)
    seen = max(1.0, sums.spread * unbiased / (sums.hits * (1 - sums.share)))
    # A few conversations can agree by luck, so they may widen the prior but barely narrow it.
    # One long conversation among short ones still counts as only a few.
    effective_conversations = sums.turns / usual_size - 1
    trust = effective_conversations / (effective_conversations + _PRIOR_WEIGHT_CONVERSATIONS)
    return max(seen, trust * seen + (1 - trust) * assumed)

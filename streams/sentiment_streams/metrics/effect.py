"""The hint's effect, from sums over conversations, whose turns are not independent.

The holdout dashboard has the same arithmetic in PromQL, and a test keeps the two in step.
"""

from dataclasses import astuple, dataclass
from math import sqrt
from typing import Self

ENOUGH_CONVERSATIONS = 30
"""In each arm. With fewer, the interval is too narrow."""
_STANDARD_ERRORS = 2.04
"""Student's t for 95%, at that many conversations."""
_LEAST_SPREAD = 1
"""So that an arm whose turns are all alike is not taken as certain."""


@dataclass(frozen=True)
class Sums:
    """Over the conversations of one arm, of their follow-up turns and of the frustrated ones."""

    conversations: float = 0
    turns: float = 0
    frustrated: float = 0
    turns_squared: float = 0
    frustrated_squared: float = 0
    turns_by_frustrated: float = 0

    @classmethod
    def of_one(cls, turns: int, frustrated: int) -> Self:
        return cls(min(turns, 1), turns, frustrated, turns**2, frustrated**2, turns * frustrated)

    def replacing(self, old: "Sums", new: "Sums") -> "Sums":
        """With one conversation grown. No sum falls, so each can be a Prometheus counter."""
        rows = zip(astuple(self), astuple(old), astuple(new), strict=True)
        return Sums(*(total - before + after for total, before, after in rows))

    @property
    def share(self) -> float:
        return self.frustrated / self.turns

    @property
    def variance(self) -> float:
        """Of `share`, as a ratio of two totals with the conversation as the unit."""
        spread = (
            self.frustrated_squared
            - 2 * self.share * self.turns_by_frustrated
            + self.share**2 * self.turns_squared
        )
        unbiased = self.conversations / (self.conversations - 1)
        return (max(spread, 0) + _LEAST_SPREAD) * unbiased / self.turns**2


@dataclass(frozen=True)
class Effect:
    """The share of frustrated follow-ups with the hint, less that without, and its 95% interval."""

    difference: float
    low: float
    high: float


def effect(hinted: Sums, withheld: Sums) -> Effect | None:
    """None while there is too little data."""
    if min(hinted.conversations, withheld.conversations) < ENOUGH_CONVERSATIONS:
        return None
    difference = hinted.share - withheld.share
    margin = _STANDARD_ERRORS * sqrt(hinted.variance + withheld.variance)
    return Effect(difference, difference - margin, difference + margin)

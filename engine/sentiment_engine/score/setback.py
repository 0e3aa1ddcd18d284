"""Decides whether a turn shows that the assistant let the person down, and names the cause."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sentiment_engine.lexicon.cues import CAUSES, GLAD, NAMES_NO_CAUSE, PROBLEM, Cues
from sentiment_engine.reading import SETBACK_FROM, Cause
from sentiment_engine.score.weights import BIAS, logistic

Weights = Mapping[str, Mapping[str, float]]

NOT_UNDERSTOOD = "after_not_understood"
SETBACK_CUES = frozenset(["setback", "setback_again", "recent_setbacks"])
"""The cues that `SetbackHistory.add` gives."""
_CLEAR_CUE = 0.5
_WORTH_CITING = 0.3
_MOST_EVIDENCE = 4
_MEMORY = 0.7
"""The share of the average of recent scores that carries over each turn."""


@dataclass(slots=True)
class Setback:
    """The reading of one turn. The cause and evidence are given only if it is a setback."""

    score: float = 0.0
    cause: Cause | None = None
    evidence: tuple[str, ...] = ()


@dataclass(slots=True)
class SetbackHistory:
    last: Setback = field(default_factory=Setback)
    run: int = 0
    recent: float = 0.0
    """A moving average of the scores, since one setback makes the next more likely."""

    def add(self, cues: Cues, weights: Weights, last_reply_failed: bool = False) -> None:
        """Read a turn, and add the cues by which a setback also counts towards its moods."""
        if self.recent >= 0.1:
            cues["recent_setbacks"] = self.recent
        self.last = read_setback(cues, weights)
        score = self.last.score
        if score >= SETBACK_FROM and self.run:
            cues["setback_again"] = min(self.run, 3) / 2
        if score >= 0.1:
            cues["setback"] = round(score, 1)
        if score >= SETBACK_FROM or NOT_UNDERSTOOD in cues:
            self.run += 1
        # A further line after a failed reply shows no recovery, unless it is glad.
        elif not (last_reply_failed and GLAD.isdisjoint(cues)):
            self.run = 0
        self.recent = round(_MEMORY * self.recent + (1 - _MEMORY) * score, 2)

    def to_json(self) -> list[Any]:
        return [self.run, self.recent, self.last.score, self.last.cause, *self.last.evidence]

    @classmethod
    def from_json(cls, fields: list[Any]) -> "SetbackHistory":
        run, recent, score, cause, *evidence = fields
        return cls(Setback(score, cause, tuple(evidence)), run, recent)


def read_setback(cues: Cues, weights: Weights) -> Setback:
    """Unlike a mood, a setback rests on the cues of one turn, and does not fade."""
    table = weights["setback"]
    score = logistic(_total(cues, table))
    if score < SETBACK_FROM:
        return Setback(score)
    pulls = sorted([(-table[kind] * cues[kind], kind) for kind in cues.keys() & table.keys()])
    evidence = tuple([kind for pull, kind in pulls[:_MOST_EVIDENCE] if -pull >= _WORTH_CITING])
    return Setback(score, _cause_of_setback(cues, weights["cause"]), evidence)


def named_cause(cues: Cues) -> Cause:
    """Of the causes that have a clear cue, the first in the table. Failing that, the strongest."""
    found: Cause = "other"
    strongest = 0.0
    for name, kinds in CAUSES.items():
        if kinds.isdisjoint(cues):
            continue
        strength = max(cues[kind] for kind in kinds.intersection(cues))
        if strength >= _CLEAR_CUE:
            return name
        if strength > strongest:
            found, strongest = name, strength
    return found


def _cause_of_setback(cues: Cues, table: Mapping[str, float]) -> Cause:
    """Few people name the cause, so the cues are weighed: does it fail, or is the answer wrong?"""
    named = named_cause(cues)
    if named in ("wants_human", "unasked_change"):
        return named
    if named == "other" and PROBLEM.isdisjoint(cues) and not NAMES_NO_CAUSE.isdisjoint(cues):
        return named
    if _total(cues, table) > 0:
        return "still_failing"
    return named if named == "not_heard" else "wrong_answer"


def _total(cues: Cues, table: Mapping[str, float]) -> float:
    total = table[BIAS]
    for kind, strength in cues.items():
        if kind in table:
            total += table[kind] * strength
    return total

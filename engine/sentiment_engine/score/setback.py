"""Decides whether a turn shows that the assistant let the person down, and names the cause."""

from collections.abc import Mapping
from typing import NamedTuple

from sentiment_engine.lexicon.cues import CAUSES, Cues
from sentiment_engine.reading import SETBACK_FROM, Cause
from sentiment_engine.score.weights import BIAS, logistic

_CLEAR_CUE = 0.5
_WORTH_CITING = 0.3
_MOST_EVIDENCE = 4


class Setback(NamedTuple):
    """The reading of one turn. The cause and evidence are given only if it is a setback."""

    score: float = 0.0
    cause: Cause | None = None
    evidence: tuple[str, ...] = ()


def read_setback(cues: Cues, weights: Mapping[str, float]) -> Setback:
    """Unlike a mood, a setback rests on one turn's cues and does not fade."""
    pulls = {kind: weights[kind] * cues[kind] for kind in cues if kind in weights}
    score = logistic(sum(pulls.values(), weights[BIAS]))
    if score < SETBACK_FROM:
        return Setback(score)
    strongest = sorted(pulls, key=pulls.__getitem__, reverse=True)[:_MOST_EVIDENCE]
    return Setback(score, cause_of(cues), tuple(k for k in strongest if pulls[k] >= _WORTH_CITING))


def cause_of(cues: Cues) -> Cause:
    """Of the causes that have a clear cue, the first in the table. Failing that, the strongest."""
    found: Cause = "other"
    strongest = 0.0
    for name, kinds in CAUSES.items():
        strength = max([cues[kind] for kind in kinds.intersection(cues)], default=0.0)
        if strength >= _CLEAR_CUE:
            return name
        if strength > strongest:
            found, strongest = name, strength
    return found

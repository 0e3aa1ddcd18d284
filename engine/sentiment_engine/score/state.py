"""Puts a reading together from its levels, its basis and the rule that applies."""

from sentiment_engine.lexicon.cues import CAUSES, Cues
from sentiment_engine.reading import EMOTIONS, FrustrationCause, Reading, State, assemble
from sentiment_engine.score.basis import Basis
from sentiment_engine.score.strategies import NEUTRAL, Rule

CLEAR = 0.5
"""The level from which a mood names the state, and the strength from which a cue names a cause."""
_JOY, _DISPLEASED = 0.4, -0.3


def to_reading(
    levels: list[float], basis: Basis, rule: Rule | None, window_size: int, now_ms: int
) -> Reading:
    confidence = basis.confidence
    if basis.fade < 1:
        levels = [int(level * basis.fade * 10_000) / 10_000 for level in levels]
        confidence = int(confidence * basis.fade * 10_000) / 10_000
    frustration, playfulness, urgency, curiosity, fatigue, engagement, arousal, valence, _ = levels
    strategy, hint = (rule.strategy, rule.hint) if rule else (NEUTRAL, "")
    frustrated = frustration >= CLEAR or strategy.mood == "frustrated"
    fields = {
        "frustration": frustration,
        "playfulness": playfulness,
        "urgency": urgency,
        "curiosity": curiosity,
        "fatigue": fatigue,
        "engagement": engagement,
        "emotion": _emotion(levels, strategy.mood),
        "valence": valence,
        "arousal": arousal,
        "confidence": confidence,
        "window_size": window_size,
        "timestamp": now_ms,
        "cause": _cause(basis.cues) if frustrated else None,
        "_basis": basis,
    }
    state = assemble(State, fields)
    return assemble(
        Reading, {"state": state, "strategy": strategy, "hint": hint, "hint_withheld": False}
    )


def nothing_read(now_ms: int) -> Reading:
    state = State(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, "neutral", 0.0, 0.0, 0.0, (), 0, now_ms)
    return Reading(state, NEUTRAL, "")


def _emotion(levels: list[float], mood: str | None) -> str:
    """The strongest mood, or failing that the tone."""
    valence, distress = levels[-2:]
    if mood == "distressed" and distress >= CLEAR:
        return mood
    strongest = max(levels[:5])
    if strongest >= CLEAR:
        return EMOTIONS[levels.index(strongest)]
    return "joy" if valence >= _JOY else "displeased" if valence <= _DISPLEASED else "neutral"


def _cause(cues: Cues) -> FrustrationCause:
    """Of the causes that are clear, the first in the table. Failing that, the strongest."""
    found: FrustrationCause = "other"
    strongest = 0.0
    for name, kinds in CAUSES.items():
        strength = max([cues[kind] for kind in kinds.intersection(cues)], default=0.0)
        if strength >= CLEAR:
            return name
        if strength > strongest:
            found, strongest = name, strength
    return found

"""Puts a reading together from its scores, its signals and the rule that applies."""

from dataclasses import dataclass

from sentiment_engine.lexicon.cues import Cues
from sentiment_engine.reading import EMOTIONS, Reading, Signal, State
from sentiment_engine.score.setback import Setback, named_cause
from sentiment_engine.score.signals import builtin_signals
from sentiment_engine.score.strategies import NEUTRAL, Rule

CLEAR = 0.5
"""The level from which a mood is the state's emotion."""
_JOY, _DISPLEASED = 0.4, -0.3


@dataclass(slots=True)
class Scored:
    """What some cues add up to, before any fading."""

    levels: list[float]
    """In the order of `strategies.LEVELS`."""
    cues: Cues
    confidence: float
    custom_signals: list[Signal]


def to_reading(
    scored: Scored,
    rule: Rule | None,
    setback: Setback,
    setbacks_in_a_row: int,
    window_size: int,
    now_ms: int,
    fade: float = 1.0,
) -> Reading:
    """`fade` is the share of each mood that is left after the silence so far."""
    levels, cues, confidence = scored.levels, scored.cues, scored.confidence
    signals = builtin_signals(cues, confidence) + scored.custom_signals
    if fade < 1:
        levels = [int(level * fade * 10_000) / 10_000 for level in levels]
        confidence = int(confidence * fade * 10_000) / 10_000
        signals = [
            Signal(each.name, int(each.score * fade * 1000) / 1000, each.confidence, each.evidence)
            for each in signals
        ]
    frustration, playfulness, urgency, curiosity, fatigue, engagement, arousal, valence, _ = levels
    strategy, hint = (rule.strategy, rule.hint) if rule else (NEUTRAL, "")
    is_frustrated = frustration >= CLEAR or strategy.mood == "frustrated"
    cause = setback.cause or (named_cause(cues) if is_frustrated else None)
    state = State(
        frustration, playfulness, urgency, curiosity, fatigue, engagement,
        _emotion(levels, strategy.mood), valence, arousal, confidence, tuple(signals), window_size,
        now_ms, cause, setback.score, setbacks_in_a_row, setback.evidence,
    )  # fmt: skip
    return Reading(state, strategy, hint)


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

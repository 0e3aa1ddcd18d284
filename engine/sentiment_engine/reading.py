"""What the engine reports: signals, the state they add up to, and the strategy for this turn."""

from dataclasses import dataclass
from typing import Literal, get_args

Dimension = Literal["frustration", "playfulness", "urgency", "curiosity", "fatigue", "engagement"]
Style = Literal["concise", "matched", "exploratory", "gentle", "neutral"]
Mood = Literal["frustrated", "playful", "urgent", "curious", "tired", "calm"]
"""What a person can say that they really were, to correct a reading."""

DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
STYLES: tuple[Style, ...] = get_args(Style)
MOODS: tuple[Mood, ...] = get_args(Mood)
DIMENSION_OF_MOOD: dict[Mood, Dimension] = dict(zip(MOODS[:5], DIMENSIONS[:5], strict=True))
EMOTIONS = (*DIMENSION_OF_MOOD, "joy", "displeased", "neutral")


# These have no slots because JSON encoders write a dataclass without them three times as fast.
@dataclass
class Signal:
    """What one extractor makes of the window. `evidence` names cues and never quotes the person."""

    name: str
    score: float
    confidence: float
    evidence: tuple[str, ...] = ()


@dataclass
class State:
    """The person's estimated state. `valence` runs from -1 to 1, the other scores from 0 to 1."""

    frustration: float
    playfulness: float
    urgency: float
    curiosity: float
    fatigue: float
    engagement: float
    emotion: str
    valence: float
    arousal: float
    confidence: float
    signals: tuple[Signal, ...]
    window_size: int
    timestamp: int


@dataclass(frozen=True)
class Strategy:
    """How the assistant should answer this turn."""

    style: Style
    verbosity: Literal["minimal", "moderate", "thorough"]
    tone: str
    preamble: bool
    suggestions: tuple[str, ...]


@dataclass
class Reading:
    """A state, the strategy that follows from it, and that strategy worded for a prompt."""

    state: State
    strategy: Strategy
    hint: str
    """Empty when the strategy is neutral."""

"""What the engine reports: signals, the state they add up to, and the strategy for this turn."""

from dataclasses import dataclass
from typing import Literal, get_args

Dimension = Literal["frustration", "playfulness", "urgency", "curiosity", "fatigue", "engagement"]
Style = Literal["concise", "matched", "exploratory", "gentle", "neutral"]
StrategyMood = Literal["frustrated", "playful", "urgent", "curious", "tired", "distressed"]
"""The mood that a strategy answers."""
Mood = Literal[StrategyMood, "calm"]
"""What a person can say that they really were, to correct a reading."""
Cause = Literal[
    "still_failing", "not_heard", "wrong_answer", "unasked_change", "wants_human", "other"
]
Action = Literal["interrupt", "refusal", "tool_failure"]
"""Something that happens in a conversation without words."""

DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
STYLES: tuple[Style, ...] = get_args(Style)
STRATEGY_MOODS: tuple[StrategyMood, ...] = get_args(StrategyMood)
MOODS: tuple[Mood, ...] = get_args(Mood)
DIMENSION_OF_MOOD: dict[Mood, Dimension] = dict(zip(MOODS[:5], DIMENSIONS[:5], strict=True))
EMOTIONS = (*STRATEGY_MOODS, "joy", "displeased", "neutral")
SETBACK_FROM = 0.5
"""A turn whose `setback` is at least this counts as a setback."""


@dataclass(frozen=True)
class Signal:
    """What one extractor makes of the window. `evidence` names cues and never quotes the person."""

    name: str
    score: float
    confidence: float
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True)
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
    cause: Cause | None = None
    """What went wrong, if the last turn is a setback or the person is frustrated."""
    setback: float = 0.0
    """How surely the person's last turn shows that the assistant's earlier work let them down."""
    setbacks_in_a_row: int = 0
    """The length of the current run of setbacks. A reply that failed to understand is one."""
    setback_evidence: tuple[str, ...] = ()
    """The cues that make the last turn a setback, strongest first. Empty if it is none."""


@dataclass(frozen=True)
class Strategy:
    """How the assistant should answer this turn."""

    style: Style
    verbosity: Literal["minimal", "moderate", "thorough"]
    tone: str
    preamble: bool
    suggestions: tuple[str, ...]
    mood: StrategyMood | None = None
    """None when the style is neutral."""


@dataclass(frozen=True)
class Reading:
    """A state, the strategy that follows from it, and a line that names the mood for a prompt."""

    state: State
    strategy: Strategy
    hint: str
    """Empty when the strategy is neutral, or its mood has no wording."""
    hint_withheld: bool = False
    """Whether a service emptied the hint, because this conversation is in its holdout."""


@dataclass(frozen=True)
class Mark:
    """A phrase of the lexicon that fired on `text[start:end]`, and the kind of cue that it gave."""

    start: int
    end: int
    kind: str
    phrase: str

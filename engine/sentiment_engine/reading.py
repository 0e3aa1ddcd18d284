"""What the engine reports: signals, the state they add up to, and the strategy for this turn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar, get_args

Dimension = Literal["frustration", "playfulness", "urgency", "curiosity", "fatigue", "engagement"]
Style = Literal["concise", "matched", "exploratory", "gentle", "neutral"]
StrategyMood = Literal["frustrated", "playful", "urgent", "curious", "tired", "distressed"]
"""The mood that a strategy answers."""
Mood = Literal[StrategyMood, "calm"]
"""What a person can say that they really were, to correct a reading."""
FrustrationCause = Literal["still_failing", "not_heard", "unasked_change", "wants_human", "other"]
Action = Literal["interrupt", "refusal", "tool_failure"]
"""Something that happens in a conversation without words."""

DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
STYLES: tuple[Style, ...] = get_args(Style)
STRATEGY_MOODS: tuple[StrategyMood, ...] = get_args(StrategyMood)
MOODS: tuple[Mood, ...] = get_args(Mood)
DIMENSION_OF_MOOD: dict[Mood, Dimension] = dict(zip(MOODS[:5], DIMENSIONS[:5], strict=True))
EMOTIONS = (*STRATEGY_MOODS, "joy", "displeased", "neutral")


_Result = TypeVar("_Result")


def assemble(result: type[_Result], fields: dict[str, Any]) -> _Result:
    """Make a frozen result in one step. Its own `__init__` takes a call for each field."""
    made = object.__new__(result)
    object.__setattr__(made, "__dict__", fields)
    return made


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

    # With any slots, JSON encoders ask for each field by name, and so do not miss `signals`.
    __slots__ = ("__dict__",)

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
    cause: FrustrationCause | None = None
    """Why the person is frustrated, if they are."""


# Most callers never look at the signals, so the engine leaves a `Basis` to work them out from.
_signals_on_demand = cached_property(lambda state: state._basis())
_signals_on_demand.__set_name__(State, "signals")
State.signals = _signals_on_demand  # type: ignore[assignment]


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

"""What travels on the topics and through the bridge."""

from dataclasses import dataclass
from typing import Literal

from sentiment_engine import Dimension, Message, Mood, State, Strategy, Style

DEFAULT_SESSION = "main"


@dataclass(slots=True)
class MessageRecord(Message):
    session_id: str = DEFAULT_SESSION


@dataclass(slots=True)
class ResetRecord:
    session_id: str
    type: Literal["reset"] = "reset"


@dataclass(slots=True)
class FeedbackRecord:
    """A person's verdict on their current reading."""

    verdict: Literal["right", "wrong"]
    actual: Mood | None = None
    session_id: str = DEFAULT_SESSION
    type: Literal["feedback"] = "feedback"


@dataclass(slots=True)
class Feedback:
    """What is kept of a verdict: numbers only, with no text, session or time."""

    verdict: Literal["right", "wrong"]
    actual: Mood | None
    style: Style
    dimensions: dict[str, float]
    signals: dict[str, float]
    cues: dict[str, float]
    version: int = 1


@dataclass(slots=True)
class Pattern:
    """An extractor made of regular expressions, which moves one dimension when any matches."""

    name: str
    patterns: list[str]
    dimension: Dimension
    weight: float = 0.75


@dataclass(slots=True)
class StateEvent:
    event_id: str
    session_id: str
    state: State


@dataclass(slots=True)
class StrategyEvent:
    event_id: str
    session_id: str
    strategy: Strategy
    previous_style: Style
    timestamp: int


Record = MessageRecord | ResetRecord | FeedbackRecord
Event = StateEvent | StrategyEvent

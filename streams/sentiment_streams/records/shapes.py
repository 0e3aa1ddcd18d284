"""What travels on the topics and through the bridge."""

from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Literal, NotRequired

from pydantic import BeforeValidator, Field, ValidateAs
from typing_extensions import TypedDict

from sentiment_engine import (
    DEFAULT_SESSION,
    Action,
    Cause,
    Config,
    Dimension,
    Message,
    Mood,
    State,
    Strategy,
    StrategyMood,
    Style,
)
from sentiment_streams import limits
from sentiment_streams.records.fields import (
    AnyCase,
    Content,
    EverydayMood,
    Labels,
    MessageId,
    Role,
    SessionId,
    Timestamp,
    Timezone,
    is_tool_result,
)

_Numbers = dict[str, dict[str, float]]


class MessageFields(TypedDict):
    """One turn of a conversation."""

    role: Role
    content: Content
    timestamp: NotRequired[Timestamp]
    id: NotRequired[MessageId]
    timezone: NotRequired[Timezone]
    session_id: NotRequired[Annotated[SessionId, Field(default=DEFAULT_SESSION)]]
    labels: NotRequired[Labels]


def _with_true_role(fields: object) -> object:
    """Anthropic's API gives a tool's result the role `user`."""
    if isinstance(fields, dict) and is_tool_result(fields.get("content")):
        return {**fields, "role": "system"}
    return fields


IncomingMessage = Annotated[
    Message,
    ValidateAs(MessageFields, lambda fields: Message(**fields)),
    BeforeValidator(_with_true_role),
]
"""A `Message`, as pydantic reads it from every spelling that people and programs give one."""


@dataclass(frozen=True)
class ActionRecord:
    """Something that happened without words. A run of failing tools is one `tool_failure`."""

    action: Annotated[Action, AnyCase]
    session_id: SessionId = DEFAULT_SESSION
    timestamp: Timestamp = None
    id: MessageId = None
    type: Literal["action"] = "action"


@dataclass(slots=True)
class ResetRecord:
    """Empties a session's window."""

    session_id: SessionId
    type: Literal["reset"] = "reset"


@dataclass(slots=True)
class FeedbackRecord:
    """A person's verdict on their current reading."""

    verdict: Annotated[Literal["right", "wrong"], AnyCase]
    actual: EverydayMood = None
    session_id: SessionId = DEFAULT_SESSION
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
    version: Literal[1] = 1


@dataclass(slots=True)
class Pattern:
    """An extractor made of regular expressions, which moves one dimension when any matches."""

    name: Annotated[
        str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=limits.MAX_NAME_LENGTH)
    ]
    patterns: Annotated[
        list[Annotated[str, Field(min_length=1, max_length=limits.MAX_PATTERN_LENGTH)]],
        Field(min_length=1, max_length=limits.MAX_PATTERNS_PER_EXTRACTOR),
    ]
    dimension: Annotated[Literal[Dimension, "distress"], AnyCase]
    weight: Annotated[float, Field(ge=-1, le=1)] = 0.75
    alert: bool = False
    """Whether a match also raises an alert, with this name as its reason."""


EventKind = Literal["state", "strategy", "alert", "turn"]


@dataclass(frozen=True)
class Calibration:
    """Fitted weights and thresholds, by dimension. An empty one means the defaults."""

    weights: _Numbers
    thresholds: _Numbers

    def under(self, by_hand: Config) -> Config:
        """Values that were set by hand win over a fit."""
        return replace(
            by_hand,
            weights=_overlaid(self.weights, by_hand.weights),
            thresholds=_overlaid(self.thresholds, by_hand.thresholds),
        )


def _overlaid(under: _Numbers, over: _Numbers) -> _Numbers:
    return {name: under.get(name, {}) | over.get(name, {}) for name in under | over}


@dataclass(slots=True)
class Trigger:
    """What brought an event. Of two events of a session, the greater trigger is the later."""

    born: int
    """When the session's first record arrived. A session that expired is born again."""
    revision: int
    """How many of its records had been applied."""
    silence_at: int | None
    """When silence brought the event, or null if the latest of those records did."""


@dataclass(slots=True)
class Event:
    kind: ClassVar[EventKind]

    event_id: str
    """The same each time that this event is sent."""
    session_id: str
    trigger: Trigger
    mood: StrategyMood | None = None
    """The mood that the session's strategy now answers, or null if it is neutral."""
    message_id: str | None = None
    """Of the record that brought it. Null if silence did, or if that record had no id."""
    labels: dict[str, str] = field(default_factory=dict)
    """Those of the session's latest message that had any."""
    traceparent: str | None = None
    """The W3C trace context that came with the record."""


@dataclass(slots=True, kw_only=True)
class StateEvent(Event):
    """The state has moved enough to matter."""

    kind = "state"

    state: State


@dataclass(slots=True, kw_only=True)
class StrategyEvent(Event):
    """The mood that the assistant should answer has changed."""

    kind = "strategy"

    strategy: Strategy
    previous_style: Style
    timestamp: int
    previous_mood: StrategyMood | None = None
    cause: Cause | None = None
    """Why the person is frustrated, if they are."""
    lapses_at: int | None = None
    """When the strategy turns neutral if nothing more is heard. Null if it is neutral now."""


@dataclass(slots=True, kw_only=True)
class AlertEvent(Event):
    """The conversation needs a person."""

    kind = "alert"

    reason: str
    """`wants_human`, `stuck`, `angry`, or the name of an alert pattern."""
    timestamp: int
    setbacks_in_a_row: int
    cause: Cause | None = None
    """What went wrong, if the last turn is a setback or the person is frustrated."""


@dataclass(frozen=True)
class Alert:
    """An alert, as the answer to a push lists it."""

    event_id: str
    session_id: str
    reason: str
    message_id: str | None
    labels: dict[str, str]


@dataclass(slots=True, kw_only=True)
class TurnEvent:
    """One of the person's turns, flat enough to load as a row of a table."""

    kind: ClassVar[EventKind] = "turn"

    event_id: str
    """The same each time that this event is sent."""
    session_id: str
    message_id: str | None
    timestamp: int
    labels: dict[str, str]
    """Those of the session's latest message that had any."""
    traceparent: str | None
    frustration: float
    playfulness: float
    urgency: float
    curiosity: float
    fatigue: float
    engagement: float
    valence: float
    arousal: float
    confidence: float
    emotion: str
    setback: float
    setbacks_in_a_row: int
    cause: Cause | None
    mood: StrategyMood | None
    hint: str
    hint_withheld: bool
    """Whether the hint was emptied, because the conversation is in the holdout."""
    late: bool
    """Whether it was read behind a newer turn, and so was scored without its context."""


AnyEvent = Event | TurnEvent
EVENT_TYPES: dict[EventKind, type[AnyEvent]] = {
    shape.kind: shape for shape in (StateEvent, StrategyEvent, AlertEvent, TurnEvent)
}

TimedRecord = Message | ActionRecord
"""A record that may give its own time, and an id by which a retry is known."""
Record = TimedRecord | ResetRecord | FeedbackRecord

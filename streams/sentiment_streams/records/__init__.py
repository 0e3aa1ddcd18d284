"""What travels on the topics and through the bridge, and how every edge reads it."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

import orjson
from pydantic import Field, TypeAdapter, ValidationError, model_validator

from sentiment_engine import Dimension, Message, Mood, State, Strategy, Style, to_millis
from sentiment_streams import limits
from sentiment_streams.errors import Refused as Refused
from sentiment_streams.errors import TooLarge
from sentiment_streams.records.fields import (
    AnyCase,
    Content,
    MessageId,
    Role,
    Timestamp,
    Timezone,
    is_tool_result,
)
from sentiment_streams.records.fields import SessionId as SessionId

DEFAULT_SESSION = "main"

T = TypeVar("T")


@dataclass(slots=True)
class MessageRecord(Message):
    """One turn of a conversation."""

    role: Role
    content: Content
    timestamp: Timestamp = None
    id: MessageId = None
    timezone: Timezone = None
    session_id: SessionId = DEFAULT_SESSION

    def __post_init__(self) -> None:
        """Validation has converted every field, and a small time converted twice would be wrong."""

    @model_validator(mode="before")
    @classmethod
    def _tool_results_are_not_the_person(cls, fields: Any) -> Any:
        """Anthropic's API gives them the role `user`."""
        if isinstance(fields, dict) and is_tool_result(fields.get("content")):
            return {**fields, "role": "system"}
        return fields


@dataclass(slots=True)
class ResetRecord:
    session_id: SessionId
    type: Literal["reset"] = "reset"


@dataclass(slots=True)
class FeedbackRecord:
    """A person's verdict on their current reading."""

    verdict: Annotated[Literal["right", "wrong"], AnyCase]
    actual: Annotated[Mood | None, AnyCase] = None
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
    dimension: Annotated[Dimension, AnyCase]
    weight: Annotated[float, Field(ge=-1, le=1)] = 0.75


@dataclass
class StateEvent:
    event_id: str
    session_id: str
    state: State


@dataclass
class StrategyEvent:
    event_id: str
    session_id: str
    strategy: Strategy
    previous_style: Style
    timestamp: int


Record = MessageRecord | ResetRecord | FeedbackRecord
Event = StateEvent | StrategyEvent

_RECORD_TYPES: dict[str, type[Record]] = {"reset": ResetRecord, "feedback": FeedbackRecord}
_LIKE_SESSION_ID = re.compile(r"ses{1,3}(io|oi)n[-_ ]?(id|key)?", re.IGNORECASE)
_MOST_PROBLEMS = 3
_CONTAINERS = (dict, list)
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def parse_record(data: bytes, key: bytes | None = None) -> Record:
    """Read a message, reset or verdict. The Kafka `key` stands in for a missing session id."""
    return to_record(decode_json(data, limits.MAX_RECORD_BYTES), key)


def to_record(fields: object, key: bytes | None = None) -> Record:
    if not isinstance(fields, dict):
        raise Refused("A record must be a JSON object.")
    if fields.get("session_id") is None:
        refuse_misspelt_session(fields)
        fields = {name: value for name, value in fields.items() if name != "session_id"}
        if key:
            fields["session_id"] = key.decode(errors="surrogateescape")
    if "type" not in fields:
        return parse(MessageRecord, fields)
    kind = str(fields["type"]).strip().lower()
    return parse(_RECORD_TYPES.get(kind, MessageRecord), {**fields, "type": kind})


def encode_record(record: Record) -> bytes:
    time = record.timestamp if isinstance(record, MessageRecord) else None
    if time and to_millis(time) != time:  # Before 1973, so that it would be read as seconds.
        return orjson.dumps({**asdict(record), "timestamp": time / 1000})
    return orjson.dumps(record)


def parse_message(fields: Mapping[str, Any]) -> MessageRecord:
    if isinstance(fields, Mapping) and fields.get("session_id") is None:
        fields = {**fields, "session_id": DEFAULT_SESSION}
    return parse(MessageRecord, fields)


def refuse_misspelt_session(fields: Mapping[str, Any]) -> None:
    """Taking `sessionId` for an extra field would put a person's mood into the wrong session."""
    if fields.get("session_id") is None:
        for name in fields:
            if name != "session_id" and _LIKE_SESSION_ID.fullmatch(name):
                raise Refused(f"{name}: unknown field; did you mean session_id?")


def parse_session_id(value: object) -> str:
    return parse(ResetRecord, {"session_id": value}).session_id


def parse(shape: type[T], value: object) -> T:
    """Validate plain data as one of the shapes here, or say which field is wrong and why."""
    adapter: TypeAdapter[T] = _adapter(shape)
    return validate(adapter, value)


def validate(adapter: TypeAdapter[T], value: object) -> T:
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        raise refusal(error) from None


def refusal(error: ValidationError) -> Refused:
    """Reword pydantic's error, whose own text quotes the input."""
    problems = error.errors(include_url=False, include_input=False)[:_MOST_PROBLEMS]
    causes = [problem.get("ctx", {}).get("error") for problem in problems]
    kind = TooLarge if any(isinstance(cause, TooLarge) for cause in causes) else Refused
    return kind("; ".join(map(describe_problem, problems)))


def describe_problem(problem: Mapping[str, Any]) -> str:
    """One of pydantic's problems, as `field: cause`."""
    cause = {"missing": "is missing", "dataclass_type": "must be an object"}.get(
        problem["type"], problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    )
    path = [str(part) for part in problem["loc"]]
    if not path:
        return f"The value {cause}"
    return f"{'.'.join(path)}: {cause.removeprefix(path[-1] + ' ')}"


def decode_json(data: bytes, max_bytes: int = limits.MAX_REQUEST_BYTES) -> Any:
    """Decode JSON within the limits on size and nesting."""
    if len(data) > max_bytes:
        raise TooLarge(f"The JSON is over the limit of {max_bytes:,} bytes.")
    try:
        value = json.loads(data)
    except RecursionError:
        raise _too_deep() from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise Refused(f"Not valid JSON: {error.msg} ({place}).", "not_json") from None
    except UnicodeDecodeError as error:
        raise Refused(f"Not valid UTF-8 at byte {error.start}.", "not_json") from None
    except ValueError:
        raise Refused("The JSON holds a number that is too long.", "not_json") from None
    # Counting brackets is far cheaper than walking the value, and rules most input out.
    if data.count(b"{") + data.count(b"[") > limits.MAX_NESTING:
        check_nesting(value)
    return value


def check_nesting(value: object) -> None:
    level: list[Any] = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(limits.MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, _CONTAINERS)
        ]
        if not level:
            return
    raise _too_deep()


def _too_deep() -> Refused:
    return Refused(f"The JSON is nested over {limits.MAX_NESTING} levels deep.", "too_deep")

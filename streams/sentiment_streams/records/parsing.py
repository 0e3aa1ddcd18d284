"""How every edge reads a record, and says what is wrong with one without quoting it."""

import logging
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from sentiment_engine import DEFAULT_SESSION, Message
from sentiment_engine.message import FIRST_MILLISECOND
from sentiment_streams import limits
from sentiment_streams.errors import Refused, TooLarge
from sentiment_streams.records.json_input import decode_json
from sentiment_streams.records.json_output import encode_json
from sentiment_streams.records.plain_message import plain_message
from sentiment_streams.records.shapes import (
    ActionRecord,
    Feedback,
    FeedbackRecord,
    IncomingMessage,
    Record,
    ResetRecord,
    TimedRecord,
)

T = TypeVar("T")

_log = logging.getLogger(__name__)

_RECORD_TYPES: dict[str, type[Record]] = {
    "action": ActionRecord,
    "reset": ResetRecord,
    "feedback": FeedbackRecord,
}
_LIKE_SESSION_ID = re.compile(r"ses{1,3}(io|oi)n[-_ ]?(id|key)?", re.IGNORECASE)
_TRACEPARENT = re.compile(
    r"((?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2})(?:-.*)?"
)
_MOST_PROBLEMS = 3
_PLAINER = {
    "missing": "is missing",
    "dataclass_type": "must be an object",
    "dict_type": "must be an object",
}
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_MESSAGE = TypeAdapter[Message](IncomingMessage)


def parse_record(data: bytes, key: bytes | None = None) -> Record:
    """Read a record of any type. The Kafka `key` stands in for a missing session id."""
    return plain_message(data) or to_record(decode_json(data, limits.MAX_RECORD_BYTES), key)


def to_record(fields: object, key: bytes | None = None) -> Record:
    if not isinstance(fields, dict):
        raise Refused("A record must be a JSON object.")
    if fields.get("session_id") is None:
        refuse_misspelt_session(fields)
        fields = {name: value for name, value in fields.items() if name != "session_id"}
        if key:
            fields["session_id"] = key.decode(errors="surrogateescape")
    if "type" in fields and (kind := str(fields["type"]).strip().lower()) in _RECORD_TYPES:
        return parse(_RECORD_TYPES[kind], {**fields, "type": kind})
    return validate(_MESSAGE, fields)


def encode_record(record: Record) -> bytes:
    time = record.timestamp if isinstance(record, TimedRecord) else None
    if time and time < FIRST_MILLISECOND:  # On the wire, a number this small means seconds.
        return encode_json({**vars(record), "timestamp": time / 1000})
    return encode_json(record)


def parse_message(fields: Mapping[str, Any]) -> Message:
    if isinstance(fields, Mapping) and fields.get("session_id") is None:
        fields = {**fields, "session_id": DEFAULT_SESSION}
    return validate(_MESSAGE, fields)


def parse_traceparent(header: str | None) -> str | None:
    """W3C Trace Context says to ignore a header that is not valid, and to go on."""
    valid = _TRACEPARENT.fullmatch(header.strip()) if header else None
    return valid[1] if valid else None


def parse_feedback(entries: Iterable[bytes]) -> list[Feedback]:
    verdicts = []
    for entry in entries:
        try:
            verdicts.append(parse(Feedback, decode_json(entry)))
        except Refused as refused:
            _log.warning("A stored verdict is left out: %s", refused)
    return verdicts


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
        valid: T = adapter.validator.validate_python(value)
    except ValidationError as error:
        raise refusal(error) from None
    return valid


def refusal(error: ValidationError) -> Refused:
    """Reword pydantic's error, whose own text quotes the input."""
    problems = error.errors(include_url=False, include_input=False)[:_MOST_PROBLEMS]
    causes = [problem.get("ctx", {}).get("error") for problem in problems]
    kind = TooLarge if any(isinstance(cause, TooLarge) for cause in causes) else Refused
    return kind("; ".join(map(describe_problem, problems)))


def describe_problem(problem: Mapping[str, Any]) -> str:
    """One of pydantic's problems, as `field: cause`."""
    cause = _PLAINER.get(
        problem["type"], problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    )
    path = [str(part) for part in problem["loc"]]
    if not path:
        return f"The value {cause}"
    return f"{'.'.join(path)}: {cause.removeprefix(path[-1] + ' ')}"

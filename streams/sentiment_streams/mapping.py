"""Maps another system's JSON records to messages, by JMESPath. Topics and files share it."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sentiment_engine import Message
from sentiment_engine.message import MACHINE
from sentiment_streams.errors import Refused, TooLarge
from sentiment_streams.limits import MAX_LABELS
from sentiment_streams.records import describe_problem
from sentiment_streams.records.bodies import new_text
from sentiment_streams.records.fields import (
    Labels,
    MessageId,
    SessionId,
    Timestamp,
    checked_content,
    text_of,
)
from sentiment_streams.records.senders import role_of_sender

Lookup = Callable[[object], Any]
"""Finds a value in a record, or None. It raises a `ValueError` that quotes nothing."""

_PLAIN_PATH = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", re.ASCII)
# In JMESPath, double quotes name a field. Such a comparison would be false for every record.
_COMPARED_WITH_DOUBLE_QUOTES = re.compile(r'[=!]=\s*"')
_TOPIC = re.compile(r"[\w.-]{1,249}", re.ASCII)
REQUIRED_FIELDS = ("session_id", "role", "content")
_FIELDS = (*REQUIRED_FIELDS, "id", "timestamp", "filter")
_SHAPES: dict[str, Any] = {
    "session_id": SessionId,
    "id": MessageId,
    "timestamp": Timestamp,
    "labels": Labels,
}


@dataclass(frozen=True, kw_only=True)
class FieldMapping:
    """Where a record holds each field of a message. Every value is a JMESPath expression.

    A wrong expression raises `ValueError` here, before any record is read.
    """

    session_id: str
    role: str
    """Gives a word such as `customer`, `agent` or `bot`."""
    content: str
    """Gives text, HTML or a list of content blocks."""
    id: str | None = None
    timestamp: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict, hash=False)
    filter: str | None = None
    """A record is skipped when this gives false, null, zero or something empty."""

    def __post_init__(self) -> None:
        if len(self.labels) > MAX_LABELS:
            raise ValueError(f"labels: are over the limit of {MAX_LABELS}")
        for name, expression in self._expressions.items():
            try:
                compile_path(expression)
                if name not in _FIELDS:
                    _adapter("labels")({name.removeprefix("labels."): "any"})
            except ValueError as error:
                raise self._refusal(name, error) from None

    def to_message(self, record: object, default_time: int | None = None) -> Message | None:
        """The record's message, or None if the filter skips it.

        `Refused` names the field and the expression that failed, and quotes none of the record.
        """
        if not isinstance(record, dict):
            raise Refused("A record must be a JSON object.")
        if self.skips(record):
            return None
        role = self._get("role", record, _role)
        labels: dict[str, str] = {}
        for label in self.labels:
            labels |= self._get(f"labels.{label}", record, partial(_label, label))
        content = "" if role == MACHINE else self._get("content", record, _content)
        time = self._get("timestamp", record, _adapter("timestamp"))
        return Message(
            role,
            content,
            timestamp=default_time if time is None else time,
            id=self._get("id", record, _adapter("id")),
            session_id=self._get("session_id", record, _session_id),
            labels=labels,
        )

    def skips(self, record: object) -> bool:
        return self.filter is not None and not self._get("filter", record, bool)

    def required_found(self, record: object) -> list[str]:
        """Which of the required fields the record has a value for."""
        found = []
        for name in REQUIRED_FIELDS:
            with suppress(Refused):
                self._get(name, record, _required)
                found.append(name)
        return found

    def to_row(self, record: object) -> dict[str, Any]:
        """The unchecked value of each field and label, for a reader that is more lenient."""
        names = (name for name in self._expressions if name != "filter")
        return {name.removeprefix("labels."): self._get(name, record, _as_it_is) for name in names}

    @cached_property
    def _expressions(self) -> dict[str, str]:
        fields = {name: getattr(self, name) for name in _FIELDS if getattr(self, name) is not None}
        return fields | {f"labels.{name}": path for name, path in self.labels.items()}

    def _get(self, name: str, record: object, convert: Callable[[Any], Any]) -> Any:
        if (expression := self._expressions.get(name)) is None:
            return None
        try:
            return convert(compile_path(expression)(record))
        except ValueError as error:
            raise self._refusal(name, error) from None

    def _refusal(self, name: str, error: ValueError) -> Refused:
        place = f"{name} ({self._expressions[name]})"
        if isinstance(error, ValidationError):  # Its own text quotes the value.
            return Refused(describe_problem({**error.errors()[0], "loc": [place]}))
        return (TooLarge if isinstance(error, TooLarge) else Refused)(f"{place}: {error}")


@dataclass(frozen=True, kw_only=True)
class Source(FieldMapping):
    """Another system's topic, as `[[sources]]` names it in the settings."""

    topic: str

    def __post_init__(self) -> None:
        if not _TOPIC.fullmatch(self.topic):
            raise ValueError("topic: must be at most 249 letters, digits, dots, hyphens or _")
        super().__post_init__()


@lru_cache(maxsize=4096)
def compile_path(expression: str) -> Lookup:
    """Compile a JMESPath expression, or raise a `ValueError` that says what is wrong with it."""
    # Most expressions are plain paths, which jmespath's interpreter takes far longer to follow.
    if _PLAIN_PATH.fullmatch(expression):
        return partial(_follow, expression.split("."))
    if _COMPARED_WITH_DOUBLE_QUOTES.search(expression):
        raise ValueError("put text in single quotes, as in type == 'message'")
    import jmespath

    try:
        compiled = jmespath.compile(expression)
    except (ValueError, RecursionError):
        raise ValueError("is not a JMESPath expression") from None
    for name, arguments in _calls(compiled.parsed):
        _check_call(name, arguments)
    return partial(_search, compiled.search)


def _follow(keys: list[str], value: object) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _search(search: Lookup, record: object) -> object:
    try:
        return search(record)
    except (ValueError, TypeError, ArithmeticError):  # jmespath's own text quotes the value.
        raise ValueError("met a value of the wrong type") from None


def _calls(node: Any) -> Iterator[tuple[str, int]]:
    """Each function in a parsed expression, with its number of arguments."""
    if isinstance(node, dict):
        if node["type"] == "function_expression":
            yield node["value"], len(node["children"])
        for child in node["children"]:
            yield from _calls(child)


def _check_call(name: str, arguments: int) -> None:
    """jmespath notices a wrong call only on making it, so make it once."""
    from jmespath import exceptions, search

    try:
        search(f"{name}({', '.join('@' * arguments)})", None)
    except exceptions.UnknownFunctionError:
        raise ValueError(f"JMESPath has no function {name}()") from None
    except exceptions.ArityError:
        raise ValueError(f"{name}() has the wrong number of arguments") from None
    except (exceptions.JMESPathTypeError, TypeError):
        pass


@cache
def _adapter(name: str) -> Callable[[object], Any]:
    """The check that every message's field of this name gets."""
    return TypeAdapter(_SHAPES[name]).validator.validate_python


def _required(value: object) -> object:
    if value is None:
        raise ValueError("is missing")
    return value


def _session_id(value: object) -> object:
    return _adapter("session_id")(_required(value))


def _role(value: object) -> str:
    if isinstance(sender := _required(value), str) and (role := role_of_sender(sender)):
        return role
    raise ValueError("must give a word such as customer, agent, bot or system")


def _content(value: object) -> str:
    return checked_content(new_text(text_of(_required(value))))


def _label(name: str, value: object) -> object:
    return _adapter("labels")({name: value})


def _as_it_is(value: object) -> object:
    return value

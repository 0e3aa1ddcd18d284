"""The fields of a record, in every spelling that people and programs commonly give them."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator

from sentiment_engine import Mood, to_millis, to_mood, to_role, to_zone
from sentiment_streams.errors import TooLarge
from sentiment_streams.limits import MAX_CONTENT_BYTES, MAX_ID_LENGTH, MAX_LABEL_LENGTH, MAX_LABELS
from sentiment_streams.records.json_output import encode_json

_TEXT_BLOCKS = ("text", "input_text", "output_text")
_SURELY_SHORT_CONTENT = MAX_CONTENT_BYTES // len(r"\u0000")
"""So many characters are within the limit, however they are escaped."""


def text_of(content: object) -> str:
    """The text of a message's content: a string, null, or blocks of which some are text."""
    if isinstance(content, str):
        return content
    if content is None:
        return ""
    if not isinstance(content, list | dict):
        raise ValueError("must be text, null or a list of content blocks")
    blocks = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, map(_text_of_block, blocks)))


def is_tool_result(content: object) -> bool:
    """Whether the content is a tool's output, with no text of the person's beside it."""
    if not isinstance(content, list):
        return False
    kinds = [block.get("type", "text") if isinstance(block, dict) else "text" for block in content]
    return "tool_result" in kinds and not any(kind in _TEXT_BLOCKS for kind in kinds)


def _text_of_block(block: object) -> str:
    if isinstance(block, dict):
        if block.get("type", "text") not in _TEXT_BLOCKS:
            return ""
        block = block.get("text")
    if not isinstance(block, str):
        raise ValueError("has a block that is neither a string nor {type, text}")
    return block


def checked_content(value: object) -> str:
    text = text_of(value)
    if not text.isascii() and not _is_unicode(text):
        # A producer that cuts a string in mid-emoji leaves half of a surrogate pair.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    may_be_long = len(text) > _SURELY_SHORT_CONTENT
    if may_be_long and len(encode_json(text)) - len('""') > MAX_CONTENT_BYTES:
        raise TooLarge(f"is over the limit of {MAX_CONTENT_BYTES:,} bytes")
    return text


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _short_text(value: object, longest: int = MAX_ID_LENGTH) -> str:
    text = value if type(value) is str else _whole_number_or_text(value)
    if not text.strip():
        raise ValueError("must not be empty")
    if len(text) > longest:
        raise ValueError(f"is over the limit of {longest} characters")
    if not text.isascii() and not _is_unicode(text):
        raise ValueError("is not valid Unicode")
    return text


def _whole_number_or_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError("must be text or a whole number")
    return str(value)


def _optional_id(value: object) -> str | None:
    return None if value in (None, "") else _short_text(value)


def _labels(value: object) -> dict[str, str]:
    """An error names no label, since either half of one could be anything."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise ValueError('must be an object, such as {"tenant": "acme"}')
    if len(value) > MAX_LABELS:
        raise ValueError(f"are over the limit of {MAX_LABELS}")
    try:
        return {
            _short_text(name, MAX_LABEL_LENGTH): _short_text(_as_json_text(text), MAX_LABEL_LENGTH)
            for name, text in value.items()
            if text not in (None, "")
        }
    except ValueError as error:
        raise ValueError(f"a name or a value {error}") from None


def _as_json_text(value: object) -> object:
    return encode_json(value).decode() if isinstance(value, bool | float) else value


def _mood(value: object) -> Mood | None:
    return None if _word(value) is None else to_mood(str(value))


def _timestamp(value: Any) -> int | None:
    return None if value in (None, "") else to_millis(value)


def _timezone(value: object) -> str | None:
    return None if value in (None, "") else to_zone(str(value).strip()).key


def _word(value: object) -> object:
    return value.strip().lower() or None if isinstance(value, str) else value


AnyCase = BeforeValidator(_word)

SessionId = Annotated[
    str,
    BeforeValidator(_short_text, json_schema_input_type=str | int),
    Field(description="The conversation. Each has its own window."),
]
MessageId = Annotated[
    str | None,
    BeforeValidator(_optional_id, json_schema_input_type=str | int | None),
    Field(description="Makes a retry safe: messages with the same id count once."),
]
Role = Annotated[
    str,
    BeforeValidator(to_role),
    Field(description="user, assistant or system. Only the user's messages are scored."),
]
Content = Annotated[
    str,
    BeforeValidator(
        checked_content, json_schema_input_type=str | list[dict[str, Any] | str] | None
    ),
    Field(description="The message's text, or a list of content blocks."),
]
Labels = Annotated[
    dict[str, str],
    PlainValidator(_labels, json_schema_input_type=dict[str, str | float | bool | None] | None),
    Field(description='Repeated in events, such as {"tenant": "acme", "model": "m1"}.'),
]
EverydayMood = Annotated[
    Mood | None,
    BeforeValidator(_mood, json_schema_input_type=str | None),
    Field(description="What the person really was, such as calm, annoyed or tired."),
]
Timestamp = Annotated[
    int | None,
    PlainValidator(_timestamp, json_schema_input_type=float | str | None),
    Field(description="Unix milliseconds, seconds or ISO 8601. By default, the time of arrival."),
]
Timezone = Annotated[
    str | None,
    BeforeValidator(_timezone),
    Field(description="The person's IANA time zone, such as Europe/Lisbon."),
]

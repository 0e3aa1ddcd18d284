"""Reads the usual message straight from its bytes, in a third of the time.

It takes only values that `fields.py` would leave exactly as they are, and refuses nothing. Any
other record goes the long way, which converts it or says what is wrong with it.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, json

from sentiment_engine import Message
from sentiment_streams import limits

_Id = Annotated[str, Meta(max_length=limits.MAX_ID_LENGTH, pattern=r"\S")]
_Label = Annotated[str, Meta(max_length=limits.MAX_LABEL_LENGTH, pattern=r"\S")]


class _Plain(Struct, forbid_unknown_fields=True, gc=False):
    role: Literal["user", "assistant"]
    content: str
    session_id: _Id
    timestamp: int | None = None
    id: _Id | None = None
    timezone: str | None = None
    labels: Annotated[dict[_Label, _Label], Meta(max_length=limits.MAX_LABELS)] | None = None


_decode = json.Decoder(_Plain).decode


def plain_message(data: bytes) -> Message | None:
    if len(data) > limits.MAX_CONTENT_BYTES:  # Only then can the content be over its limit.
        return None
    try:
        it = _decode(data)
        return Message(
            it.role, it.content, it.timestamp, it.id, it.timezone, it.session_id, it.labels
        )
    except ValueError:
        return None

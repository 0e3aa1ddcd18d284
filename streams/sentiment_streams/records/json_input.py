"""Bytes from outside as JSON, within the limits on size and nesting."""

import json
from typing import Any

import msgspec

from sentiment_streams import limits
from sentiment_streams.errors import Refused, TooLarge

_CONTAINERS = (dict, list)
_decode_strictly = msgspec.json.Decoder().decode


def decode_json(data: bytes, max_bytes: int = limits.MAX_REQUEST_BYTES) -> Any:
    if len(data) > max_bytes:
        raise TooLarge(f"The JSON is over the limit of {max_bytes:,} bytes.")
    try:
        value = _decode_strictly(data)
    except (ValueError, RecursionError):
        value = _decode_leniently(data)
    # Counting brackets is far cheaper than walking the value, and rules most input out.
    if data.count(b"{") + data.count(b"[") > limits.MAX_NESTING:
        check_nesting(value)
    return value


def _decode_leniently(data: bytes) -> Any:
    """The slower parser also takes a byte order mark, NaN, and half of a surrogate pair."""
    try:
        return json.loads(data.decode("utf-8-sig"))
    except RecursionError:
        raise _too_deep() from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise Refused(f"Not valid JSON: {error.msg} ({place}).", "not_json") from None
    except UnicodeDecodeError as error:
        raise Refused(f"Not valid UTF-8 at byte {error.start}.", "not_json") from None
    except ValueError:
        raise Refused("The JSON holds a number that is too long.", "not_json") from None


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

"""Parses what callers send, and refuses a misspelt name that would otherwise be ignored."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from typing import Any

from mcp_sentiment.core.schemas import Json
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_NAME_LENGTH
from sentiment_streams.records import (
    ActionRecord,
    TimedRecord,
    parse,
    parse_message,
    refuse_misspelt_session,
)

_FIELDS_CHECKED = 64
_OPTIONAL_FIELDS = ("session_id", "timestamp", "timezone", "actual")
# `timestmp` is this close to `timestamp`, while `time` and `session_name` are other fields.
_TYPO_SIMILARITY = 0.87


def parse_push(fields: Json) -> TimedRecord:
    """Parse a message or an action. Anything with a role is a message, whatever else it holds."""
    given = without_nulls(fields)
    if "role" in given or ("action" not in given and given.get("type") != "action"):
        return parse_message(fields)
    return parse(ActionRecord, given | {"type": "action"})


def without_nulls(fields: Json) -> Json:
    """Programs and models send null for a field that they mean to leave out."""
    return {name: value for name, value in fields.items() if value is not None}


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            shown = name[:MAX_NAME_LENGTH]
            if close := get_close_matches(shown.lower(), known, n=1):
                raise Refused(f"Unknown argument {shown!r}; did you mean {close[0]}?")
            raise Refused(f"Unknown argument {shown!r}; expected: {', '.join(known) or 'none'}.")


def refuse_misspelt(fields: Mapping[str, Any]) -> None:
    """Let a record have extra fields, but none that is a typo of a field that it lacks."""
    refuse_misspelt_session(fields)
    for name in islice(fields, _FIELDS_CHECKED):
        meant = _intended_field(name[:MAX_NAME_LENGTH])
        if meant and meant not in fields:
            raise Refused(f"Unknown field {name!r}; did you mean {meant}?")


@lru_cache(maxsize=1024)
def _intended_field(name: str) -> str | None:
    close = get_close_matches(name.lower(), _OPTIONAL_FIELDS, n=1, cutoff=_TYPO_SIMILARITY)
    return close[0] if close else None

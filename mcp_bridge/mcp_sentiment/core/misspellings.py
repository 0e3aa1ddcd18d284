"""Refusing a misspelt argument, which would otherwise be ignored and give a wrong answer."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from typing import Any

from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_NAME_LENGTH
from sentiment_streams.records import refuse_misspelt_session

_FIELDS_CHECKED = 64
_OPTIONAL_FIELDS = ("session_id", "timestamp", "timezone", "actual")
# One or two letters off: `timestmp` is a slip, and `time` or `session_name` is something else.
_SLIP_SIMILARITY = 0.87


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            shown = name[:MAX_NAME_LENGTH]
            if close := get_close_matches(shown.lower(), known, n=1):
                raise Refused(f"Unknown argument {shown!r}; did you mean {close[0]}?")
            raise Refused(f"Unknown argument {shown!r}; expected: {', '.join(known) or 'none'}.")


def refuse_misspelt(fields: Mapping[str, Any]) -> None:
    """Let a record have extra fields, but none that is a slip for a field that it lacks."""
    refuse_misspelt_session(fields)
    for name in islice(fields, _FIELDS_CHECKED):
        meant = _slip_for(name[:MAX_NAME_LENGTH])
        if meant and meant not in fields:
            raise Refused(f"Unknown field {name!r}; did you mean {meant}?")


@lru_cache(maxsize=1024)
def _slip_for(name: str) -> str | None:
    close = get_close_matches(name.lower(), _OPTIONAL_FIELDS, n=1, cutoff=_SLIP_SIMILARITY)
    return close[0] if close else None

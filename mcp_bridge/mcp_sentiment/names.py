"""Refusing a misspelt argument, which would otherwise be ignored and give a wrong answer."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_NAME_LENGTH


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            shown = name[:MAX_NAME_LENGTH]
            if close := get_close_matches(shown.lower(), known, n=1):
                raise Refused(f"Unknown argument {shown!r}; did you mean {close[0]}?")
            raise Refused(f"Unknown argument {shown!r}; expected: {', '.join(known) or 'none'}.")

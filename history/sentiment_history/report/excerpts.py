"""Shortens long texts for display, and keeps each cue's span on its words."""

import re
from collections.abc import Iterable

from sentiment_history.report.chats import Span

_GAP = " […] "
_MESSAGE_HEAD, _MESSAGE_TAIL = 1000, 500
_REPLY_END = 150
_EMPHASIS = re.compile(r"\*\*|```\w*|#(?<![^\n]#)#* ")


def of_message(text: str, spans: Iterable[Span] = ()) -> tuple[str, tuple[Span, ...]]:
    """Both ends of a long message, since people write around a paste. No two spans overlap."""
    apart: list[Span] = []
    for span in sorted(spans, key=lambda each: (each.start, -each.end)):
        if not apart or span.start >= apart[-1].end:
            apart.append(span)
    tail = len(text) - _MESSAGE_TAIL
    removed = tail - _MESSAGE_HEAD - len(_GAP)
    if removed <= 0:
        return text, tuple(apart)
    return text[:_MESSAGE_HEAD] + _GAP + text[tail:], (
        *(span for span in apart if span.end <= _MESSAGE_HEAD),
        *(
            Span(start - removed, end - removed, kind)
            for start, end, kind in apart
            if start >= tail
        ),
    )


def of_reply(text: str) -> str:
    """Both ends of a reply, which tends to open with a claim and close with a question."""
    if len(text) <= 2 * _REPLY_END + len(_GAP):
        return _one_line(text)
    return f"{opening(text)} {_one_line(text[-_REPLY_END:].split(' ', 1)[-1])}"


def opening(text: str) -> str:
    if len(text) <= _REPLY_END:
        return _one_line(text)
    return _one_line(text[:_REPLY_END].rsplit(" ", 1)[0] + _GAP)


def _one_line(text: str) -> str:
    return " ".join(_EMPHASIS.sub("", text).split())

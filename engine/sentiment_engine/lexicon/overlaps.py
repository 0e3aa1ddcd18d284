"""Keeps one phrase from counting as several complaints, where the lists of their kinds overlap."""

from itertools import pairwise

from sentiment_engine.lexicon.cues import CAUSES, COMPLAINT_RANK, HEATED

Complaint = tuple[int, int, str]
"""The first word of a phrase, the word after its last, and its kind."""

_NAMES_A_CAUSE = HEATED & frozenset().union(*CAUSES.values()) | {"grievance"}


def outranked(complaints: list[Complaint]) -> set[str]:
    """The kinds whose every match overlaps a match of a stronger kind."""
    if all(before[1] <= after[0] for before, after in pairwise(complaints)):
        return set()
    kinds_at: dict[int, set[str]] = {}
    for start, end, kind in complaints:
        for place in range(start, end):
            kinds_at.setdefault(place, set()).add(kind)
    standing = {
        kind
        for start, end, kind in complaints
        if not any(_outranks(rival, kind) for at in range(start, end) for rival in kinds_at[at])
    }
    return {kind for _, _, kind in complaints} - standing


def _outranks(rival: str, kind: str) -> bool:
    """A kind that names a cause is kept beside a stronger kind that names none."""
    keeps_the_cause = rival in _NAMES_A_CAUSE or kind not in _NAMES_A_CAUSE
    return keeps_the_cause and COMPLAINT_RANK[rival] < COMPLAINT_RANK[kind]

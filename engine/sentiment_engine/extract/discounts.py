"""Weakens cues that do not mean here what they usually mean."""

from sentiment_engine.lexicon.cues import (
    AIMED_HERE,
    EXPLETIVE,
    GLAD,
    HABITUAL,
    HEATED,
    IMPLIED_BY_HEAT,
    QUOTABLE,
    VENTING,
    Cues,
)
from sentiment_engine.trace import Trace


def aimed_elsewhere(cues: Cues) -> None:
    """Drop complaints about a third party or its goods, and words that are only talked about."""
    if "someone_else" in cues and AIMED_HERE.isdisjoint(cues):
        for kind in VENTING.intersection(cues):
            del cues[kind]
            cues["unpleasant"] = 1.0
    if "grievance" in cues:  # It is the parcel that "still" has not come, and not a fix.
        cues.pop("still_failing", None)
        cues.pop("still", None)
    if "mentions_words" in cues and AIMED_HERE.isdisjoint(cues):
        for kind in QUOTABLE.intersection(cues):
            del cues[kind]


def counted_once(cues: Cues, words: int) -> None:
    """Count "you are not listening" once, and not again for its "you" and its "not"."""
    if "wrong" in cues:
        cues.pop("defect", None)
    if not HEATED.isdisjoint(cues):
        for kind in IMPLIED_BY_HEAT:
            cues.pop(kind, None)
    elif words == 1 and "contradiction" in cues:
        cues.pop("negative_wording", None)


def false_praise(cues: Cues) -> None:
    """The thanks and praise around a sarcastic remark are part of it."""
    if "sarcasm" in cues:
        for kind in (*GLAD, "pleasant"):
            cues.pop(kind, None)


def cheering(cues: Cues) -> None:
    """Swearing and capitals are mere emphasis in a message that is glad and has no complaint."""
    if not EXPLETIVE.isdisjoint(cues) and not GLAD.isdisjoint(cues) and HEATED.isdisjoint(cues):
        for kind in EXPLETIVE.intersection(cues):
            cues["cheering"] = 1.0
            cues[kind] /= 4


def habits(cues: Cues, earlier: Trace) -> None:
    """Swearing, capitals and the like count for less each time this person uses them calmly."""
    for kind in HABITUAL.intersection(cues):
        calm_uses = 0
        following = cues
        for before in reversed(earlier.cues):
            # An old message keeps few cues, but the one after a heated message has `simmering`.
            if kind in before and "simmering" not in following:
                calm_uses += 1
            following = before
        cues[kind] = int(cues[kind] * 200 / (2 + calm_uses * calm_uses)) / 100

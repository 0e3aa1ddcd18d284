"""Turns the phrases found in a message into cues, with masks, negation, emphasis and position."""

from collections.abc import Sequence

from sentiment_engine.lexicon.cues import ANYWHERE, COMPLAINT_RANK, FACTUAL, MINOR, NEGATED, Cues
from sentiment_engine.lexicon.overlaps import Complaint, outranked
from sentiment_engine.lexicon.phrases import CLAUSE_ENDS, END, Match
from sentiment_engine.text.tokens import BREAKS, STOP

MODIFIERS = dict.fromkeys(("harmless", "reported", "negation", "intensifier", "condition"))
"""The lists of a pack that change other cues."""
ALWAYS_FOUND = frozenset(["harmless", "negation", "condition"])

Hit = tuple[int, int, str, str]
"""The first token of a cue, the token after its last, its kind and its phrase."""

_SENTENCE_ENDS = frozenset([STOP, END])
_LATER = 0.75
"""The strength of a cue past the opening words, since people say what they feel first."""
_BURIED = 0.5
"""The same, deep inside a long message."""
_INTENSIFIED = 1.25
_REPEATED = 0.5
_STRONGEST = 1.75
_NEGATION_REACH = 3


def to_cues(
    matches: list[Match], words: Sequence[str], opening: float, hits: list[Hit] | None
) -> Cues:
    """`opening` is how many words open a message. Each phrase that counts is added to `hits`."""
    found: Cues = {}
    closing = len(words) - opening
    covered = reported_to = supposed_to = negated_from = negated_to = intensified = 0
    matches = _unmasked(matches, words)
    negations = None
    complaints: list[Complaint] = []
    for start, end, phrases, skipped in matches:
        if words[start] in BREAKS:
            start += 1
        if start < reported_to:
            continue
        inside = start < covered
        negated = negated_from <= start < negated_to
        if skipped and not negated:  # As in "you are [not at all] useless".
            negations = _negations(matches) if negations is None else negations
            negated = not negations.isdisjoint(skipped)
        for kind, text in phrases:
            if kind in MODIFIERS:
                if kind == "negation":
                    lead = 1.0 if start <= opening / 2 else _BURIED
                    found["negative_wording"] = found.get("negative_wording", lead)
                    if not inside:
                        negated_from = end
                        negated_to = _next(CLAUSE_ENDS, words, end, end + _NEGATION_REACH)
                elif kind == "intensifier":
                    intensified = end
                elif kind == "condition":
                    supposed_to = _next(CLAUSE_ENDS, words, end, len(words))
                else:
                    reported_to = _next(_SENTENCE_ENDS, words, end, len(words))
                continue
            if (inside and kind in MINOR) or (start < supposed_to and kind in FACTUAL):
                continue
            if negated and not (kind := NEGATED.get(kind, kind)):
                continue
            if start <= opening or kind in ANYWHERE:
                strength = 1.0
            else:
                strength = _BURIED if 3 * opening < start < closing else _LATER
            if start == intensified:
                strength *= _INTENSIFIED
            if kind not in found:
                found[kind] = strength
            elif not inside:
                found[kind] = min(_STRONGEST, max(found[kind], strength) + _REPEATED)
            if end > covered and kind not in MINOR:
                covered = end
            if kind in COMPLAINT_RANK:
                complaints.append((start, end, kind))
            if hits is not None:
                hits.append((start - 1, end - 1, kind, text))
    if len(complaints) > 1:
        for kind in outranked(complaints):
            del found[kind]
        if hits:
            hits[:] = [hit for hit in hits if hit[2] in found]
    return found


def _unmasked(matches: list[Match], words: Sequence[str]) -> list[Match]:
    """Drop each match that overlaps a harmless phrase, unless it is longer and contains it."""
    masks_at: dict[int, list[range]] = {}
    for start, end, phrases, _ in matches:
        for phrase in phrases:
            if phrase.kind == "harmless":
                mask = _places(start, end, words)
                for place in mask:
                    masks_at.setdefault(place, []).append(mask)
    if not masks_at:
        return matches
    kept = []
    for match in matches:
        places = _places(match[0], match[1], words)
        masks = (mask for place in places for mask in masks_at.get(place, ()))
        if masks_at.keys().isdisjoint(places) or all(_holds(places, mask) for mask in masks):
            kept.append(match)
    return kept


def _places(start: int, end: int, words: Sequence[str]) -> range:
    """A phrase that begins with ^ has matched the mark before its first word."""
    return range(start + (words[start] in BREAKS), end)


def _holds(outer: range, inner: range) -> bool:
    return outer != inner and outer.start <= inner.start and inner.stop <= outer.stop


def _negations(matches: list[Match]) -> set[int]:
    """The place of each negation's last word."""
    return {end - 1 for _, end, phrases, _ in matches for kind, _ in phrases if kind == "negation"}


def _next(marks: frozenset[str], words: Sequence[str], at: int, limit: int) -> int:
    while at < limit and words[at] not in marks:
        at += 1
    return at

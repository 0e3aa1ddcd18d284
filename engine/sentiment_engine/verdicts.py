"""A person's verdicts on readings: their word for a mood, and the penalties on cues that misled.

A strong cue is penalised by phrase, so that a verdict on "what the hell" leaves "wtf" alone. The
phrases of a kind are hashed into a few groups with names such as `exasperation.7`. A group holds
many phrases, so its name does not tell which words were typed.
"""

import re
from collections.abc import Iterable, Mapping
from zlib import crc32

from sentiment_engine import data_files
from sentiment_engine.lexicon.cues import DECISIVE, Cues
from sentiment_engine.lexicon.modifiers import Hit
from sentiment_engine.reading import MOODS, Mood
from sentiment_engine.score.setback import SETBACK_CUES
from sentiment_engine.text.tokens import BREAKS

CuePenalties = dict[str, int]
"""For each kind of cue or group of phrases, how many readings it has misled."""

_GROUPS = 32
PHRASE_GROUPS = frozenset(f"{kind}.{group}" for kind in DECISIVE for group in range(_GROUPS))
_FOLLOW_FROM_A_PHRASE = SETBACK_CUES | {"curt_complaint"}
_TRUST = (1.0, 0.6, 0.1, 0.0)
"""The share of a cue's strength that is left after that many penalties."""
_MOOD_OF_WORD: dict[str, Mood] = {
    word: mood
    for mood in MOODS
    for word in (mood, *data_files.load("strategies")["everyday_words"][mood].split())
}


def to_mood(word: str) -> Mood:
    """The mood that a name or an everyday word stands for: "Fed up" is `frustrated`."""
    if isinstance(word, str) and (mood := _MOOD_OF_WORD.get(_hyphenated(word))):
        return mood
    raise ValueError(f"mood must be one of: {', '.join(MOODS)}; or an everyday word for one")


def phrase_groups(hits: Iterable[Hit], tokens: list[str]) -> dict[str, str]:
    """For each decisive kind that fired, the group of its first phrase."""
    groups = {}
    for start, end, kind, _ in hits:
        if kind in DECISIVE and kind not in groups:
            # The words between the first and the last may be the person's own, and vary.
            words = [token for token in tokens[start:end] if token not in BREAKS]
            hashed = crc32(" ".join(words[:1] + words[-1:]).encode())
            groups[kind] = f"{kind}.{hashed % _GROUPS}"
    return groups


def kind_of(name: str) -> str:
    """The kind of cue that a penalty or a phrase group is for."""
    return name.partition(".")[0]


def with_verdict(
    penalties: CuePenalties, misleading: set[str], confirmed_kinds: set[str]
) -> CuePenalties:
    """Penalise what misled once more, and trust again the cues of the mood that was true."""
    raised = {name: min(penalties.get(name, 0) + 1, len(_TRUST) - 1) for name in sorted(misleading)}
    return {
        n: count for n, count in (penalties | raised).items() if kind_of(n) not in confirmed_kinds
    }


def discount(
    cues: Cues, groups: Mapping[str, str], penalties: CuePenalties, calibrated: Mapping[str, float]
) -> None:
    """Weaken cues by this window's penalties, and by the trust that calibration has set."""

    def trust_in(kind: str) -> float:
        name = groups.get(kind, kind)
        return _TRUST[penalties.get(name, penalties.get(kind, 0))] * calibrated.get(name, 1.0)

    # Some cues only follow from the phrase, and so are discounted with it.
    in_phrases = min(map(trust_in, groups), default=1.0)
    for kind in cues:
        trust = trust_in(kind) * (in_phrases if kind in _FOLLOW_FROM_A_PHRASE else 1.0)
        if trust < 1:
            cues[kind] = round(cues[kind] * trust, 3)


def _hyphenated(words: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", words.casefold()))

"""What a person says of a reading: their word for the mood, and what the window learns."""

import re

from sentiment_engine import data_files
from sentiment_engine.lexicon.cues import Cues
from sentiment_engine.reading import MOODS, Mood

CuePenalties = dict[str, int]
"""For each kind of cue, how often it has led to a reading that the person called wrong."""

_TRUST = (1.0, 0.6, 0.1, 0.0)
"""What is left of a cue's strength after that many doubts. One verdict may be about that turn."""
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


def with_verdict(doubts: CuePenalties, misleading: set[str], borne_out: set[str]) -> CuePenalties:
    """Doubt the cues that misled once more, and trust again those of the mood that was true."""
    doubted = {kind: min(doubts.get(kind, 0) + 1, len(_TRUST) - 1) for kind in sorted(misleading)}
    return {kind: count for kind, count in (doubts | doubted).items() if kind not in borne_out}


def discount_doubted(cues: Cues, doubts: CuePenalties) -> None:
    for kind in doubts.keys() & cues.keys():
        cues[kind] = round(cues[kind] * _TRUST[doubts[kind]], 3)


def _hyphenated(words: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", words.casefold()))

"""Sums up the live cues of each built-in extractor as a signal."""

from functools import lru_cache

from sentiment_engine.lexicon.cues import EXTRACTOR_OF, EXTRACTORS, Cues
from sentiment_engine.reading import Signal

NOTABLE = 0.25
"""The strength from which a cue is evidence."""

# Signals are frozen and most recur, so readings share them.
_signal = lru_cache(maxsize=4096)(Signal)


def builtin_signals(cues: Cues, confidence: float) -> list[Signal]:
    scores = dict.fromkeys(EXTRACTORS, 0.0)
    evidence: dict[str, tuple[str, ...]] = dict.fromkeys(EXTRACTORS, ())
    for kind, strength in cues.items():
        if strength >= NOTABLE:
            name = EXTRACTOR_OF[kind]
            scores[name] = int(1000.0 * (scores[name] + strength) / (1.0 + strength)) / 1000
            evidence[name] += (kind,)
    return [_signal(name, scores[name], confidence, evidence[name]) for name in EXTRACTORS]

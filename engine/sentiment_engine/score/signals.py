"""Sums up the live cues of each built-in extractor as a signal."""

from functools import lru_cache

from sentiment_engine.lexicon.cues import EXTRACTOR_OF, EXTRACTORS, Cues
from sentiment_engine.reading import Signal

NOTABLE = 0.25
"""The strength from which a cue is evidence."""

_PLACE = {kind: EXTRACTORS.index(name) for kind, name in EXTRACTOR_OF.items()}


def builtin_signals(cues: Cues, confidence: float) -> list[Signal]:
    evidence: dict[int, list[str]] = {}
    left = [1.0] * len(EXTRACTORS)
    for kind, strength in cues.items():
        if strength >= NOTABLE:
            place = _PLACE[kind]
            evidence.setdefault(place, []).append(kind)
            left[place] /= 1.0 + strength
    signals = list(_empty_signals(confidence))
    for place, kinds in evidence.items():
        score = int(1000.0 * (1.0 - left[place])) / 1000
        signals[place] = Signal(EXTRACTORS[place], score, confidence, tuple(kinds))
    return signals


@lru_cache(maxsize=64)
def _empty_signals(confidence: float) -> tuple[Signal, ...]:
    return tuple(Signal(name, 0.0, confidence) for name in EXTRACTORS)

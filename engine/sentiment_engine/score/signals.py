"""The second half of every built-in extractor: from the cues alive in a window to its signal."""

from sentiment_engine.lexicon.cues import EXTRACTOR_OF, EXTRACTORS, Cues
from sentiment_engine.reading import Signal

NOTABLE = 0.25
"""The strength from which a cue is evidence."""


def builtin_signals(cues: Cues, confidence: float) -> list[Signal]:
    scores = dict.fromkeys(EXTRACTORS, 0.0)
    evidence: dict[str, tuple[str, ...]] = dict.fromkeys(EXTRACTORS, ())
    for kind, strength in cues.items():
        if strength >= NOTABLE:
            name = EXTRACTOR_OF[kind]
            scores[name] = int(1000.0 * (scores[name] + strength) / (1.0 + strength)) / 1000
            evidence[name] += (kind,)
    return [Signal(name, scores[name], confidence, evidence[name]) for name in EXTRACTORS]

"""What a reading rests on, from which its signals and its reasons are worked out on demand."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from sentiment_engine.lexicon.cues import EXTRACTOR_OF, EXTRACTORS, Cues
from sentiment_engine.reading import Signal, assemble

NOTABLE = 0.25
"""The strength from which a cue is evidence."""

Weights = Mapping[str, Mapping[str, float]]
OwnScorer = Callable[[Sequence[Signal], Mapping[str, float]], list[float]]


@dataclass(slots=True)
class Basis:
    cues: Cues
    confidence: float
    fade: float
    """The share of each score that silence has left."""
    custom_signals: Sequence[Signal]
    weights: Weights
    own_scorer: OwnScorer | None

    def __call__(self) -> tuple[Signal, ...]:
        """The state's signals."""
        signals = self.signals_of(self.cues)
        if self.fade < 1:
            return tuple(
                Signal(s.name, int(s.score * self.fade * 1000) / 1000, s.confidence, s.evidence)
                for s in signals
            )
        return signals

    def signals_of(self, cues: Cues) -> tuple[Signal, ...]:
        """The built-in extractors' signals for these cues, and then the custom ones."""
        scores = dict.fromkeys(EXTRACTORS, 0.0)
        evidence: dict[str, tuple[str, ...]] = dict.fromkeys(EXTRACTORS, ())
        for kind, strength in cues.items():
            if strength >= NOTABLE:
                name = EXTRACTOR_OF[kind]
                scores[name] = int(1000.0 * (scores[name] + strength) / (1.0 + strength)) / 1000
                evidence[name] += (kind,)
        builtin = [
            assemble(
                Signal,
                {
                    "name": name,
                    "score": scores[name],
                    "confidence": self.confidence,
                    "evidence": evidence[name],
                },
            )
            for name in EXTRACTORS
        ]
        return (*builtin, *self.custom_signals)

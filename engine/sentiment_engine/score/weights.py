"""Turns cues into the numbers of a state."""

from collections.abc import Callable, Mapping, Sequence
from math import tanh
from typing import NamedTuple, Protocol

from sentiment_engine import data_files
from sentiment_engine.lexicon.cues import EXTRACTOR_OF
from sentiment_engine.reading import Signal

BIAS = "bias"
PHRASES = "phrases"
"""The table of the `weights` setting that holds the trust in each group of phrases."""


class Scores(NamedTuple):
    frustration: float = 0.0
    playfulness: float = 0.0
    urgency: float = 0.0
    curiosity: float = 0.0
    fatigue: float = 0.0
    engagement: float = 0.0
    arousal: float = 0.0
    valence: float = 0.0


TABLES = (*Scores._fields, "setback", "cause")
"""The tables of `data/weights.toml` that settings may override."""


class Scorer(Protocol):
    def __call__(self, signals: Sequence[Signal], cues: Mapping[str, float]) -> Sequence[float]:
        """Return `Scores`: valence from -1 to 1, the others from 0 to 1."""


class WeightedScorer:
    """Each score is a bias plus the weighted cues, squeezed into its range."""

    def __init__(self, overrides: Mapping[str, Mapping[str, float]]) -> None:
        data_files.check_keys("weights", overrides, (*TABLES, PHRASES))
        self.weights: dict[str, dict[str, float]] = {}
        for name in TABLES:
            override = overrides.get(name, {})
            data_files.check_keys(f"weights.{name}", override, [BIAS, *EXTRACTOR_OF])
            data_files.check_numbers(f"weights.{name}", override, -20, 20)
            self.weights[name] = {**data_files.load("weights")[name], **override}
        columns = [self.weights[name] for name in Scores._fields]
        self._biases = [column[BIAS] for column in columns]
        self._by_cue = {
            kind: [(index, column[kind]) for index, column in enumerate(columns) if kind in column]
            for kind in EXTRACTOR_OF
        }

    def __call__(self, signals: Sequence[Signal], cues: Mapping[str, float]) -> list[float]:
        sums = self._biases.copy()
        by_cue = self._by_cue
        for kind, strength in cues.items():
            for index, weight in by_cue[kind]:
                sums[index] += weight * strength
        valence = sums.pop()
        return [*map(logistic, sums), int(10_000.0 * tanh(valence)) / 10_000]


def logistic(total: float) -> float:
    """To four places. With tanh it cannot overflow, and `int` is far faster than `round`."""
    return int(5000.5 + 5000.0 * tanh(total * 0.5)) / 10_000


def in_range(scorer: Scorer) -> Callable[[Sequence[Signal], Mapping[str, float]], list[float]]:
    """Hold a user's scorer to the ranges that consumers rely on."""

    def clamped(signals: Sequence[Signal], cues: Mapping[str, float]) -> list[float]:
        *scores, valence = Scores(*scorer(signals, dict(cues)))
        return [*(min(1.0, max(0.0, score)) for score in scores), min(1.0, max(-1.0, valence))]

    return clamped

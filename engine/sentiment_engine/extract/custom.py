"""Runs users' own extractors, so that one that fails cannot spoil the rest of a reading."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from sentiment_engine.config import ConfigError
from sentiment_engine.data_files import check_keys, check_range
from sentiment_engine.lexicon.cues import EXTRACTORS
from sentiment_engine.message import Message
from sentiment_engine.reading import DIMENSIONS, Signal
from sentiment_engine.trace import Observations, Trace

Observed = Sequence[tuple[float, Mapping[str, float]]]
"""For each message in the window, newest first: its weight (1 and falling) and its numbers."""
ErrorHandler = Callable[[str, Exception], None]

_FAILED = "<failed>"
_log = logging.getLogger("sentiment_engine")


@dataclass(frozen=True, slots=True)
class Turn:
    message: Message
    prose: str
    """The person's own words: no code, logs or quotations, and bounded in length."""


class Extractor(Protocol):
    """Moves one dimension towards 1, or towards 0 with a negative weight.

    The pull is `weight` times the signal's score times its confidence.
    """

    @property
    def name(self) -> str: ...
    @property
    def dimension(self) -> str: ...
    @property
    def weight(self) -> float: ...

    def observe(self, turn: Turn) -> Mapping[str, float]:
        """Read one message into numbers. They are stored, so keep its words out of their names."""

    def signal(self, observed: Observed) -> Signal:
        """Sum up the numbers of the messages in the window."""


def log_failure(name: str, error: Exception) -> None:
    # Only the type: an exception's text may quote the message.
    _log.warning("The extractor %r raised %s and was left out.", name, type(error).__name__)


class FailureLog:
    """Logs each failing extractor once, since one that fails will fail on most messages."""

    def __init__(self) -> None:
        self._logged: set[str] = set()

    def __call__(self, name: str, error: Exception) -> None:
        if name not in self._logged:
            self._logged.add(name)
            log_failure(name, error)


class CustomExtractors(dict[str, Extractor]):
    def __init__(self, on_error: ErrorHandler) -> None:
        self._on_error = on_error

    def add(self, extractor: Extractor) -> None:
        needed = ("name", "dimension", "weight", "observe", "signal")
        if missing := [name for name in needed if not hasattr(extractor, name)]:
            raise ConfigError(f"an extractor needs {', '.join(missing)}")
        if extractor.name in EXTRACTORS:
            raise ConfigError(f"{extractor.name!r} is a built-in extractor; choose another name")
        check_keys(f"{extractor.name}.dimension", [extractor.dimension], (*DIMENSIONS, "distress"))
        check_range(f"{extractor.name}.weight", extractor.weight, -1, 1)
        self[extractor.name] = extractor

    def observe(self, turn: Turn) -> Observations | None:
        observations = {}
        for name, extractor in self.items():
            try:
                numbers = {str(k): _finite(v) for k, v in extractor.observe(turn).items()}
            except Exception as error:  # A user's code may raise anything.
                self._on_error(name, error)
                numbers = {_FAILED: 1.0}
            if numbers:
                observations[name] = numbers
        return observations or None

    def found_calm(self, observations: Observations) -> bool:
        """Whether an extractor with `means_calm`, as taught phrases have, matched the message."""
        return any(getattr(self[name], "means_calm", False) for name in observations)

    def signals(self, trace: Trace) -> list[Signal]:
        return [self._signal(name, trace) for name in sorted(self)]

    def pull(self, scores: list[float], signals: Sequence[Signal]) -> None:
        for signal in signals:
            extractor = self[signal.name]
            # Distress is no dimension, and comes last among the scores.
            is_distress = extractor.dimension == "distress"
            index = -1 if is_distress else DIMENSIONS.index(extractor.dimension)
            pull = extractor.weight * signal.score * signal.confidence
            moved = scores[index] + pull * (1 - scores[index] if pull > 0 else scores[index])
            scores[index] = round(moved, 4)

    def _signal(self, name: str, trace: Trace) -> Signal:
        observed = []
        weight = 1.0
        for age, observations in enumerate(reversed(trace.custom)):
            numbers = (observations or {}).get(name, {})
            if _FAILED not in numbers:
                observed.append((weight, numbers))
            elif age == 0:
                return Signal(name, 0.0, 0.0, ("failed",))
            weight *= trace.carries[-1 - age]
        try:
            signal = self[name].signal(observed)
            evidence = tuple(map(str, signal.evidence))
            return Signal(name, _unit(signal.score), _unit(signal.confidence), evidence)
        except Exception as error:  # As above.
            self._on_error(name, error)
            return Signal(name, 0.0, 0.0, ("failed",))


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError("an extractor's numbers must be finite")
    return float(value)


def _unit(value: float) -> float:
    return min(1.0, max(0.0, _finite(value)))

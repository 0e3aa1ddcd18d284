"""Applies the rules in `data/strategies.toml`, which map a state to a strategy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sentiment_engine import data_files
from sentiment_engine.config import ConfigError
from sentiment_engine.reading import DIMENSIONS, EMOTIONS, Strategy

_TABLE = data_files.load("strategies")
_FRUSTRATION = DIMENSIONS.index("frustration")


def _strategy(style: str) -> Strategy:
    entry = _TABLE["styles"][style]
    return Strategy(
        style,  # type: ignore[arg-type]
        entry["verbosity"],
        entry["tone"],
        entry["preamble"],
        tuple(entry["suggestions"]),
    )


NEUTRAL = _strategy("neutral")


@dataclass(frozen=True, slots=True)
class Rule:
    dimension: str
    index: int
    enter: float
    leave: float
    max_frustration: float
    strategy: Strategy
    hint: str


class Rules:
    def __init__(self, overrides: Mapping[str, Mapping[str, float]]) -> None:
        shipped = _TABLE["thresholds"]
        data_files.check_keys("thresholds", overrides, shipped)
        for name, override in overrides.items():
            data_files.check_keys(f"thresholds.{name}", override, shipped[name])
            data_files.check_numbers(f"thresholds.{name}", override, 0, 1)
        self.thresholds: dict[str, dict[str, float]] = {
            name: {**numbers, **overrides.get(name, {})} for name, numbers in shipped.items()
        }
        self.by_dimension = {name: self._rule(name, s) for name, s in _TABLE["rules"].items()}
        self._in_order = tuple(self.by_dimension.values())
        self._min_confidence = self.thresholds["confidence"]["enter"]

    def choose(self, scores: Sequence[float], confidence: float, held: Rule | None) -> Rule | None:
        """The first rule that applies. One that already holds needs less to go on holding."""
        sure = confidence >= self._min_confidence
        for rule in self._in_order:
            score = scores[rule.index]
            if (
                score > rule.leave
                and (rule is held or (sure and score > rule.enter))
                and scores[_FRUSTRATION] < rule.max_frustration
            ):
                return rule
        return None

    def _rule(self, dimension: str, style: str) -> Rule:
        numbers = self.thresholds[dimension]
        if not 0 < numbers["leave"] <= numbers["enter"]:
            raise ConfigError(
                f"thresholds.{dimension}.leave must be above 0 and at most "
                f"its enter threshold, {numbers['enter']}"
            )
        strategy = _strategy(style)
        return Rule(
            dimension,
            DIMENSIONS.index(dimension),
            numbers["enter"],
            numbers["leave"],
            numbers.get("max_frustration", 2.0),
            strategy,
            _TABLE["hint"].format(style=style, suggestions=" ".join(strategy.suggestions)),
        )


def emotion(scores: Sequence[float]) -> str:
    """The strongest mood, or failing that the tone."""
    strongest = max(scores[:5])
    if strongest >= 0.5:
        return EMOTIONS[scores.index(strongest)]
    valence = scores[-1]
    return "joy" if valence >= 0.4 else "displeased" if valence <= -0.3 else "neutral"

"""Applies the rules in `data/strategies.toml`, which map a state to a strategy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

from sentiment_engine import data_files
from sentiment_engine.config import ConfigError
from sentiment_engine.hints import labelled
from sentiment_engine.lexicon.cues import ASKING, COURTEOUS, DISTRESSING, GLAD, Cues
from sentiment_engine.reading import DIMENSIONS, Strategy, StrategyMood
from sentiment_engine.score.weights import Scores

LEVELS = (*Scores._fields, "distress")
"""The order of a reading's scores. Distress is no dimension: its cues alone give its level."""

_TABLE = data_files.load("strategies")
_MOVING_ON = ASKING | COURTEOUS | GLAD | {"command", "question", "long_message"}
_FRUSTRATION = LEVELS.index("frustration")


def _strategy(style: str, mood: StrategyMood | None = None) -> Strategy:
    entry = _TABLE["styles"][style] | _TABLE["moods"].get(mood, {})
    return Strategy(
        style,  # type: ignore[arg-type]
        entry["verbosity"],
        entry["tone"],
        entry["preamble"],
        tuple(entry["suggestions"]),
        mood,
    )


NEUTRAL = _strategy("neutral")


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    """The score that it reads."""
    index: int
    enter: float
    leave: float
    calm: float | None
    lingers: bool
    """Whether a calm message leaves the rule in force, while its score is still strong."""
    max_frustration: float
    strategy: Strategy
    hint: str


class Rules:
    def __init__(
        self, thresholds: Mapping[str, Mapping[str, float]], hints: Mapping[str, str]
    ) -> None:
        shipped = _TABLE["thresholds"]
        data_files.check_keys("thresholds", thresholds, shipped)
        data_files.check_keys("hints", hints, _TABLE["moods"])
        for name, override in thresholds.items():
            data_files.check_keys(f"thresholds.{name}", override, shipped[name])
            data_files.check_numbers(f"thresholds.{name}", override, 0, 1)
        self.thresholds: dict[str, dict[str, float]] = {
            name: {**numbers, **thresholds.get(name, {})} for name, numbers in shipped.items()
        }
        self._in_order = [self._rule(mood, hints.get(mood)) for mood in _TABLE["moods"]]
        self.by_name = {rule.name: rule for rule in self._in_order}
        self.by_mood = {rule.strategy.mood: rule for rule in self._in_order}
        self.by_dimension = {rule.name: rule for rule in self._in_order if rule.name in DIMENSIONS}
        self._levels_read = itemgetter(*(rule.index for rule in self._in_order))
        self._lowest_enter = min(rule.enter for rule in self._in_order)
        self._min_confidence = self.thresholds["confidence"]["enter"]

    def choose(
        self, levels: Sequence[float], confidence: float, held: Rule | None, is_calm: bool = False
    ) -> Rule | None:
        """The first rule that applies. `is_calm` says that the last message shows no held mood.

        The held rule stays down to its `leave` threshold. But once it has faded below its `enter`
        threshold, it yields to any stronger mood that could start.
        """
        if held is None and max(self._levels_read(levels)) <= self._lowest_enter:
            return None
        sure = confidence >= self._min_confidence
        faded = None
        for rule in self._in_order:
            level = levels[rule.index]
            if level <= rule.leave or levels[_FRUSTRATION] >= rule.max_frustration:
                continue
            is_strong = level > rule.enter
            if rule is not held:
                if sure and is_strong and (faded is None or level > levels[faded.index]):
                    return rule
            elif is_calm and not (is_strong and rule.lingers):
                continue
            elif is_strong or rule.name == "distress":
                return rule
            else:
                faded = rule
        return faded

    def _rule(self, mood: StrategyMood, wording: str | None) -> Rule:
        entry = _TABLE["moods"][mood]
        name = entry["reads"]
        numbers = self.thresholds[name]
        if not 0 < numbers["leave"] <= numbers["enter"]:
            raise ConfigError(
                f"thresholds.{name}.leave must be above 0 and at most "
                f"its enter threshold, {numbers['enter']}"
            )
        return Rule(
            name,
            LEVELS.index(name),
            numbers["enter"],
            numbers["leave"],
            numbers.get("calm"),
            entry.get("lingers", False),
            numbers.get("max_frustration", 2.0),
            _strategy(entry["style"], mood),
            labelled(entry["hint"] if wording is None else wording),
        )


def only_gives_data(prose: str, cues: Cues) -> bool:
    """Whether a message only gives an order number, a size or the like. That shows no calm."""
    return _MOVING_ON.isdisjoint(cues) and any(map(str.isdigit, prose))


def distress(cues: Cues) -> float:
    if DISTRESSING.isdisjoint(cues):
        return 0.0
    return round(min(1.0, sum(cues[kind] for kind in cues if kind in DISTRESSING)), 4)

"""Fits one mood's weights and threshold to a person's or a team's examples.

The fit is pulled towards the present weights, so that a cue moves in proportion to the evidence
about it. With enough examples, it is checked on those that it did not see.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.metrics import log_loss

from sentiment_engine import DIMENSION_OF_MOOD, Engine
from sentiment_engine.lexicon.cues import EXTRACTOR_OF
from sentiment_engine.score.weights import BIAS
from sentiment_engine.verdicts import PHRASE_GROUPS, kind_of
from sentiment_history.calibration.examples import Example
from sentiment_history.calibration.ranking import Figures, ranking
from sentiment_history.calibration.regression import Array, Prior, regress

Mask = NDArray[np.bool_]
Row = dict[str, float]

FOLDS = 5
_ENOUGH_TO_CHECK = 40
_ENOUGH_OF_EACH = 10
_THRESHOLDS = np.arange(0.5, 0.91, 0.05).round(2)
_MISS_COST = 0.5
"""The cost of a missed mood, where a false alarm costs 1."""
_FEWER_MISTAKES = 0.9
_PHRASES_TO_BLAME_A_KIND = 3
_LEAST_GROWTH = 0.1
_GROWTH = 0.5
_HABITS_GROWTH = 3.0
"""What a weight may gain from few examples, as a multiple of itself."""
_MISSES_FOR_A_HABIT = 5
_NOTABLE_STRENGTH = 0.1
_LEAST_MOVE = 0.02


@dataclass(frozen=True, slots=True)
class Fit:
    weights: dict[str, float]
    """Only those that moved."""
    phrase_trust: dict[str, float]
    """The share of its strength that is left to each group of phrases that misled."""
    enter: float
    before: Figures
    after: Figures
    is_checked: bool
    """Whether `after` has each example scored by a fit to the other folds."""
    gains: bool


def fit(engine: Engine, examples: Sequence[Example], name: str) -> Fit:
    """`examples` all have a label for `name`. Values that the settings give by hand stay."""
    problem = _Problem(engine, examples, name)
    truth, groups = problem.truth, sorted({example.group for example in examples})
    before = _judge(truth, problem.scores({}), problem.acted)
    rarer = min(truth.sum(), len(truth) - truth.sum())
    is_checked = len(truth) >= _ENOUGH_TO_CHECK and rarer >= _ENOUGH_OF_EACH
    is_checked = bool(is_checked and len(groups) >= FOLDS)
    if is_checked:
        fold_of = {group: number % FOLDS for number, group in enumerate(groups)}
        folds = np.array([fold_of[example.group] for example in examples])
        scores, acts = np.zeros(len(truth)), np.zeros(len(truth), dtype=bool)
        for unseen in (folds == fold for fold in range(FOLDS)):
            found, enter = problem.fit_freely(~unseen)
            scored = problem.scores(found)
            scores[unseen], acts[unseen] = scored[unseen], problem.acts(scored, enter)[unseen]
        found, enter = problem.fit_freely(folds >= 0)
    else:
        found, enter = problem.fit_to_mistakes(), problem.enter
        scores = problem.scores(found)
        acts = problem.acts(scores, enter)

    after, present = _judge(truth, scores, acts), problem.weights
    mends_many = _cost(after) <= _FEWER_MISTAKES * _cost(before) - 1
    spoils_none = not ((problem.acted == truth) & (acts != truth)).any()
    is_safe = mends_many or (spoils_none and not is_checked)
    moved = {k: w for k, w in found.items() if abs(w - present.get(k, 0)) >= _LEAST_MOVE}
    weights = {kind: round(w, 2) for kind, w in moved.items() if kind not in PHRASE_GROUPS}
    trust = {g: round(1 + w / present[kind_of(g)], 2) for g, w in moved.items() if g not in weights}
    gains = bool(moved) and is_safe and after["log_loss"] < before["log_loss"]
    return Fit(weights, trust, enter, before, after, is_checked, gains)


class _Problem:
    """A phrase group is a feature beside its kind, with a weight that can only take away."""

    def __init__(self, engine: Engine, examples: Sequence[Example], name: str) -> None:
        self.weights = weights = engine.weights[name]
        self.enter, self._leave = (engine.thresholds[name][key] for key in ("enter", "leave"))
        self.truth = np.array([example.labels[name] for example in examples])
        moods = [example.strategy.mood or "calm" for example in examples]
        self.acted = np.array([DIMENSION_OF_MOOD.get(mood) == name for mood in moods])
        self._rows = [_row(example.cues, weights) for example in examples]
        self._by_hand = {*engine.config.weights.get(name, ())}
        self._has_own_threshold = not {"enter", "leave"}.isdisjoint(
            engine.config.thresholds.get(name, ())
        )
        is_over = self.scores({}) > self.enter
        self._was_held, self._was_blocked = self.acted & ~is_over, ~self.acted & is_over

    def scores(self, found: Mapping[str, float]) -> Array:
        weights = {**self.weights, **found}
        totals = [sum(weights.get(k, 0) * value for k, value in row.items()) for row in self._rows]
        return np.asarray(expit(totals))

    def acts(self, scores: Array, enter: float) -> Mask:
        """A mood that was held needs less, and one that something else overruled stays so."""
        thresholds = np.where(self._was_held, self._leave, enter)
        return np.asarray((scores > thresholds) & ~self._was_blocked)

    def fit_freely(self, seen: Mask) -> tuple[dict[str, float], float]:
        """Let every weight and the threshold move."""
        narrow = _kinds_of_few_phrases(self._rows_where(seen & (self.truth == 0)))

        def bounds(name: str) -> tuple[float, float]:
            return (self.weights.get(name, 0) if name in narrow else -20), 20

        found = self._regress(seen, bounds)
        scores = self.scores(found)

        def cost(threshold: float) -> float:
            # A move must save at least one mistake for each tenth.
            mistakes = _mistakes(self.truth[seen], self.acts(scores, threshold)[seen])
            return _cost(mistakes) + 10 * abs(threshold - self.enter)

        choices = [self.enter] if self._has_own_threshold else [self.enter, *_THRESHOLDS]
        return found, float(min(choices, key=cost))

    def fit_to_mistakes(self) -> dict[str, float]:
        """Move only the cues of the turns that were misread.

        People mostly speak up when a reading is wrong. So a few verdicts say nothing of how common
        a mood is, and the bias stays. Nor do they show the calm turns that share a missed turn's
        weak cues, so a cue rises only so far: further if it is strong already, or in every miss.
        """
        alarms = self._rows_where(self.acted & (self.truth == 0))
        misses = [*map(_notable, self._rows_where(~self.acted & (self.truth == 1)))]
        narrow = _kinds_of_few_phrases(alarms)
        may_fall: set[str] = set()
        for cues in map(_notable, alarms):
            # Where a strong phrase misled, the weak cues beside it are not to blame.
            groups = cues & PHRASE_GROUPS
            may_fall |= groups | ({*map(kind_of, groups)} - narrow) if groups else cues

        def bounds(name: str) -> tuple[float, float]:
            weight = self.weights.get(name, 0)
            in_misses = sum(name in cues for cues in misses)
            is_habit = in_misses == len(misses) >= _MISSES_FOR_A_HABIT
            room = _LEAST_GROWTH + max(weight, 0) * (_HABITS_GROWTH if is_habit else _GROWTH)
            # A sign of the mood can lose its weight, but does not turn into a sign against it.
            low = min(weight, 0) if name in may_fall else weight
            return low, weight + room if in_misses else weight

        return self._regress(self.truth >= 0, bounds, may_fall)

    def _rows_where(self, mask: Mask) -> list[Row]:
        return [row for row, is_wanted in zip(self._rows, mask, strict=True) if is_wanted]

    def _regress(
        self,
        seen: Mask,
        bounds: Callable[[str], tuple[float, float]],
        groups: Collection[str] = PHRASE_GROUPS,
    ) -> dict[str, float]:
        """Only the phrase groups in `groups` may lose weight."""

        def prior_of(name: str) -> Prior:
            weight = self.weights.get(kind_of(name), 0)
            deviation = 0.7 + 0.25 * abs(weight)
            if name in PHRASE_GROUPS:
                is_free = name in groups and kind_of(name) not in self._by_hand
                return Prior(0, deviation, -weight if is_free else 0, 0)
            low, high = (weight, weight) if name in self._by_hand else bounds(name)
            return Prior(weight, deviation, low, high)

        return regress(self._rows_where(seen), self.truth[seen].tolist(), prior_of)


def _row(cues: Mapping[str, float], weights: Mapping[str, float]) -> Row:
    """Leaves out cues that this release does not know, and groups that do not raise the mood."""
    return {BIAS: 1.0} | {
        name: strength
        for name, strength in cues.items()
        if name in EXTRACTOR_OF or (name in PHRASE_GROUPS and weights.get(kind_of(name), 0) > 0)
    }


def _notable(row: Row) -> set[str]:
    return {name for name in row if row[name] >= _NOTABLE_STRENGTH and name != BIAS}


def _kinds_of_few_phrases(rows: Sequence[Row]) -> set[str]:
    """The kinds that fired on too few different phrases for the whole kind to be blamed."""
    groups = defaultdict(set)
    for name in {name for row in rows for name in row} & PHRASE_GROUPS:
        groups[kind_of(name)].add(name)
    return {kind for kind in groups if len(groups[kind]) < _PHRASES_TO_BLAME_A_KIND}


def _mistakes(truth: Array, acted: Mask) -> Figures:
    return {"missed": int(truth @ ~acted), "false_alarms": int((1 - truth) @ acted)}


def _cost(figures: Figures) -> float:
    return figures["false_alarms"] + _MISS_COST * figures["missed"]


def _judge(truth: Array, scores: Array, acted: Mask) -> Figures:
    figures = {"log_loss": log_loss(truth, scores, labels=[0, 1]), **_mistakes(truth, acted)}
    return figures | (ranking(truth, scores) if np.ptp(truth) else {})

"""Fits one dimension's weights and threshold to examples.

The fit is a logistic regression that is pulled towards the present weights, so that a cue moves in
proportion to the evidence about it. With enough examples, it is checked on those it did not see.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sentiment_engine.lexicon.cues import EXTRACTOR_OF
from sentiment_engine.score.weights import BIAS
from sentiment_history.calibration.examples import Example
from sentiment_history.calibration.measures import Figures, ranking

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

FOLDS = 5
_ENOUGH_TO_CHECK = 40
_ENOUGH_OF_EACH = 10
_COLUMNS = (BIAS, *EXTRACTOR_OF)
_THRESHOLDS = np.arange(0.5, 0.91, 0.05).round(2)
_MISS_COST = 0.5
"""A missed mood against a false alarm: a wrong read is worse than none."""
_FEWER_MISTAKES = 0.9
_HELD_STILL = 1e-6
_LEAST_ROOM = 0.1
_GROWTH = 0.5
_HABITS_GROWTH = 3.0
"""What a weight may gain from few examples, as a multiple of itself."""
_MISSES_FOR_A_HABIT = 5
_NOTABLE_STRENGTH = 0.1


@dataclass(frozen=True, slots=True)
class Fit:
    weights: dict[str, float]
    """Only those that moved."""
    enter: float
    before: Figures
    after: Figures
    is_checked: bool
    """Whether `after` has each example scored by a fit to the other folds."""

    @property
    def gains(self) -> bool:
        if not (self.weights and self.after["log_loss"] < self.before["log_loss"]):
            return False
        return not self.is_checked or _cost(self.after) <= _FEWER_MISTAKES * _cost(self.before) - 1


def fit(
    examples: Sequence[Example],
    name: str,
    weights: Mapping[str, float],
    enter: float,
    fixed: Collection[str] = (),
) -> Fit:
    """`fixed` names the weights, and perhaps `enter`, that must stay as they are."""
    cues = np.array([[1.0, *(e.cues.get(kind, 0.0) for kind in EXTRACTOR_OF)] for e in examples])
    truth = np.array([example.labels[name] for example in examples])
    prior = np.array([weights.get(kind, 0.0) for kind in _COLUMNS])
    freedom = np.array([_HELD_STILL if kind in fixed else 1.0 for kind in _COLUMNS])
    freedom *= 0.7 + 0.25 * np.abs(prior)
    present = _squeeze(cues @ prior)
    before = _judge(truth, present, present > enter)

    groups = {group: number for number, group in enumerate(sorted({e.group for e in examples}))}
    rarer = min(truth.sum(), len(truth) - truth.sum())
    if len(truth) < _ENOUGH_TO_CHECK or rarer < _ENOUGH_OF_EACH or len(groups) < FOLDS:
        found = _mend_mistakes(cues, truth, prior, freedom, acted=present > enter)
        scores = _squeeze(cues @ found)
        after = _judge(truth, scores, scores > enter)
        return Fit(_moved(prior, found), enter, before, after, is_checked=False)

    def trained(rows: Mask | slice) -> tuple[Array, float]:
        found = regress(cues[rows], truth[rows], prior, freedom)
        scores = _squeeze(cues[rows] @ found)
        return found, enter if "enter" in fixed else _threshold(truth[rows], scores, enter)

    folds = np.array([groups[example.group] % FOLDS for example in examples])
    unseen, thresholds = np.zeros_like(truth), np.zeros_like(truth)
    for fold in range(FOLDS):
        found, thresholds[folds == fold] = trained(folds != fold)
        unseen[folds == fold] = _squeeze(cues[folds == fold] @ found)

    found, threshold = trained(slice(None))
    after = _judge(truth, unseen, unseen > thresholds)
    return Fit(_moved(prior, found), threshold, before, after, is_checked=True)


def _mend_mistakes(cues: Array, truth: Array, prior: Array, freedom: Array, acted: Mask) -> Array:
    """Move only the cues of the turns that were misread.

    People mostly speak up when a reading is wrong. So a few verdicts say nothing of how common a
    mood is, and the bias stays. Nor do they show the calm turns that share a missed turn's weak
    cues, so a cue rises only so far: further if it is strong already, or is in every miss.
    """
    notable = cues >= _NOTABLE_STRENGTH
    is_sign = prior > 0
    may_fall = notable[acted & (truth == 0)].any(axis=0) & is_sign
    misses = notable[~acted & (truth == 1)]
    may_rise = misses.any(axis=0)
    may_fall[0] = may_rise[0] = False  # The bias.
    is_habit = misses.all(axis=0) & (len(misses) >= _MISSES_FOR_A_HABIT)
    room = _LEAST_ROOM + prior.clip(0) * np.where(is_habit, _HABITS_GROWTH, _GROWTH)
    rising_freedom = np.where(may_rise, np.minimum(freedom, room / 2), _HELD_STILL)
    found = regress(cues, truth, prior, np.where(may_fall, freedom, rising_freedom))
    # A sign of the mood can lose its weight, but does not turn into a sign against it.
    return found.clip(np.where(may_fall, 0, prior), prior + room * may_rise)


def _moved(prior: Array, found: Array) -> dict[str, float]:
    return {
        kind: round(float(new), 2)
        for kind, old, new in zip(_COLUMNS, prior, found.clip(-20, 20), strict=True)
        if abs(new - old) >= 0.02
    }


def regress(cues: Array, truth: Array, prior: Array, freedom: Array) -> Array:
    """The likeliest weights, if each is normal around its `prior` with deviation `freedom`."""

    def loss(weights: Array) -> float:
        sums = cues @ weights
        misfit = np.logaddexp(0, sums) - truth * sums
        return float(misfit.sum() + (((weights - prior) / freedom) ** 2).sum() / 2)

    weights = prior.copy()
    for _ in range(50):
        scores = _squeeze(cues @ weights)
        slope = cues.T @ (scores - truth) + (weights - prior) / freedom**2
        curve = (cues.T * scores * (1 - scores)) @ cues + np.diag(freedom**-2)
        step = np.linalg.solve(curve, slope)
        # Newton's step overshoots where the present weights are confidently wrong.
        while loss(weights - step) > loss(weights) and np.abs(step).max() > 1e-4:
            step /= 2
        weights -= step
        if np.abs(step).max() <= 1e-4:
            break
    return weights


def _squeeze(sums: Array) -> Array:
    return np.exp(-np.logaddexp(0, -sums))


def _threshold(truth: Array, scores: Array, present: float) -> float:
    def cost(threshold: float) -> float:
        # A move must save at least one mistake for each tenth.
        return _cost(_mistakes(truth, scores > threshold)) + 10 * abs(threshold - present)

    return float(min([present, *_THRESHOLDS], key=cost))


def _mistakes(truth: Array, acted: Mask) -> Figures:
    return {"missed": int(truth @ ~acted), "false_alarms": int((1 - truth) @ acted)}


def _cost(figures: Figures) -> float:
    return figures["false_alarms"] + _MISS_COST * figures["missed"]


def _judge(truth: Array, scores: Array, acted: Mask) -> Figures:
    likelihood = np.where(truth == 1, scores, 1 - scores).clip(1e-9)
    figures = {"log_loss": float(-np.log(likelihood).mean()), **_mistakes(truth, acted)}
    return figures | (ranking(truth.tolist(), scores.tolist()) if np.ptp(truth) else {})

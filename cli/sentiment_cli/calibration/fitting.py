"""Fits one dimension's weights and threshold, and checks the fit on examples that it did not see.

The fit is a logistic regression that is pulled towards the present weights, so that a cue with few
examples stays where it was.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sentiment_cli.calibration.examples import Example
from sentiment_cli.calibration.measures import Array, Figures, ranking
from sentiment_engine.lexicon.cues import EXTRACTOR_OF
from sentiment_engine.score.weights import BIAS

Mask = NDArray[np.bool_]

FOLDS = 5
MIN_EXAMPLES = 40
MIN_OF_EACH = 10
_COLUMNS = (BIAS, *EXTRACTOR_OF)
_THRESHOLDS = np.arange(0.5, 0.91, 0.05).round(2)
_MISS_COST = 0.5
"""A missed mood against a false alarm: a wrong read is worse than none."""
_FEWER_MISTAKES = 0.9


@dataclass(frozen=True, slots=True)
class Fit:
    weights: dict[str, float]
    """Only those that moved."""
    enter: float
    before: Figures
    after: Figures
    """Each example scored by a fit to the other folds."""

    @property
    def gains(self) -> bool:
        return (
            self.after["log_loss"] < self.before["log_loss"]
            and _cost(self.after) <= _FEWER_MISTAKES * _cost(self.before) - 1
        )


def shortfall(examples: Sequence[Example], name: str) -> str | None:
    """What more a fit would need, if anything."""
    positive = int(sum(example.labels[name] for example in examples))
    groups = len({example.group for example in examples})
    if len(examples) < MIN_EXAMPLES or min(positive, len(examples) - positive) < MIN_OF_EACH:
        return (
            f"{len(examples)} examples, {positive} with the mood; it takes {MIN_EXAMPLES}, "
            f"with {MIN_OF_EACH} that have it and {MIN_OF_EACH} that do not"
        )
    return f"{groups} conversations; it takes {FOLDS}" if groups < FOLDS else None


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
    freedom = np.array([1e-6 if kind in fixed else 1.0 for kind in _COLUMNS])
    freedom *= 0.7 + 0.25 * np.abs(prior)

    def trained(rows: Mask | slice) -> tuple[Array, float]:
        found = regress(cues[rows], truth[rows], prior, freedom)
        scores = _squeeze(cues[rows] @ found)
        return found, enter if "enter" in fixed else _threshold(truth[rows], scores, enter)

    groups = {group: number for number, group in enumerate(sorted({e.group for e in examples}))}
    folds = np.array([groups[example.group] % FOLDS for example in examples])
    unseen, thresholds = np.zeros_like(truth), np.zeros_like(truth)
    for fold in range(FOLDS):
        found, thresholds[folds == fold] = trained(folds != fold)
        unseen[folds == fold] = _squeeze(cues[folds == fold] @ found)

    found, threshold = trained(slice(None))
    moved = {
        kind: round(float(new), 2)
        for kind, old, new in zip(_COLUMNS, prior, found.clip(-20, 20), strict=True)
        if abs(new - old) >= 0.02
    }
    present = _squeeze(cues @ prior)
    before = _judge(truth, present, present > enter)
    return Fit(moved, threshold, before, _judge(truth, unseen, unseen > thresholds))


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
    return {
        "auc": ranking(truth, scores)["auc"],
        "log_loss": float(-np.log(likelihood).mean()),
        **_mistakes(truth, acted),
    }

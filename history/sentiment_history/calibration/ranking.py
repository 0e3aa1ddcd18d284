"""How well a score ranks true cases first, with intervals that resample whole people."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import auc, precision_recall_curve, roc_curve

from sentiment_streams.intervals import Estimate

Figures = dict[str, float]
Measure = Callable[[ArrayLike, ArrayLike, ArrayLike | None], Figures]
"""Takes the truth, the scores, and how many times each row counts."""

_FALSE_ALARMS = 0.05
_PRECISION = 0.8
_RESAMPLES = 400


def ranking(truth: ArrayLike, scores: ArrayLike, counts: ArrayLike | None = None) -> Figures:
    """`truth` must hold both 0 and 1."""
    alarms, hits, _ = roc_curve(truth, scores, sample_weight=counts, drop_intermediate=False)
    precision, recall, _ = precision_recall_curve(truth, scores, sample_weight=counts)
    return {
        "auc": float(auc(alarms, hits)),
        "average_precision": float(-np.diff(recall) @ precision[:-1]),
        "recall_at_5_percent": float(hits[alarms <= _FALSE_ALARMS].max()),
        "recall_at_80_percent_precision": float(recall[precision >= _PRECISION].max()),
    }


def correlation(truth: ArrayLike, scores: ArrayLike, counts: ArrayLike | None = None) -> Figures:
    """Pearson's r, or 0 where either side is constant."""
    repeats = None if counts is None else np.asarray(counts)
    (of_truth, of_both), (_, of_scores) = np.cov(np.array([truth, scores]), fweights=repeats)
    return {"correlation": float(of_both / np.sqrt(of_truth * of_scores)) if of_both else 0.0}


def estimated(
    measure: Measure, truth: Sequence[float], scores: Sequence[float], people: Sequence[str]
) -> dict[str, Estimate]:
    """A measure's figures with 95% bootstrap intervals. Empty if the truth does not vary."""
    labels, values = np.array(truth), np.array(scores)
    if not np.ptp(labels):
        return {}
    names, person_of_row = np.unique(people, return_inverse=True)
    random, samples = np.random.default_rng(0), []
    for _ in range(_RESAMPLES if len(names) > 1 else 0):
        draws = np.bincount(random.integers(len(names), size=len(names)), minlength=len(names))
        counts = draws[person_of_row]
        if np.ptp(labels[drawn := counts > 0]):
            samples.append(measure(labels[drawn], values[drawn], counts[drawn]))
    estimates = {}
    for name, value in measure(labels, values, None).items():
        # One person's turns say nothing of how people differ, so the interval is the whole range.
        spread = [each[name] for each in samples] or [-1.0 if name == "correlation" else 0.0, 1.0]
        low, high = np.percentile(spread, [2.5, 97.5] if samples else [0, 100])
        estimates[name] = Estimate(value, float(low), float(high))
    return estimates

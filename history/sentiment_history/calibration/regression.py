"""The logistic regression behind both the shipped weights and a person's calibration."""

from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer

Array = NDArray[np.float64]


class Prior(NamedTuple):
    """What is believed of a weight before the data: a normal distribution, within bounds."""

    mean: float
    deviation: float
    low: float = -inf
    high: float = inf


def regress(
    rows: Sequence[Mapping[str, float]],
    truth: Sequence[float],
    prior_of: Callable[[str], Prior],
    shares: Sequence[float] | None = None,
) -> dict[str, float]:
    """The most probable weight of each feature in the rows. `shares` weighs the rows.

    scikit-learn's own regression can only pull weights towards zero, and takes no bounds.
    """
    vectorizer = DictVectorizer()
    features = vectorizer.fit_transform(rows)
    names: list[str] = vectorizer.feature_names_
    mean, deviation, low, high = np.array([prior_of(name) for name in names]).T
    labels = np.array(truth, dtype=float)
    row_weights = np.ones_like(labels) if shares is None else np.array(shares)
    # In units of each weight's deviation the prior is a plain square, and the search is quick.
    scaled, at_mean = features @ sparse.diags(deviation), features @ mean

    def loss_and_gradient(moves: Array) -> tuple[float, Array]:
        totals = at_mean + scaled @ moves
        loss = row_weights @ (np.logaddexp(0, totals) - labels * totals) + moves @ moves / 2
        return loss, scaled.T @ (row_weights * (expit(totals) - labels)) + moves

    bounds = np.column_stack([low - mean, high - mean]) / deviation[:, None]
    found = minimize(loss_and_gradient, 0 * mean, jac=True, method="L-BFGS-B", bounds=bounds)
    return dict(zip(names, (mean + found.x * deviation).tolist(), strict=True))

"""One mood's logistic regression, pulled towards its starting weights."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer

from fitting.corpus import CHATS
from fitting.features import Turn
from sentiment_engine import Engine
from sentiment_engine.text.tokens import BREAKS

BIAS = "bias"
_CONVERSATIONS_BEHIND_AN_ENTRY = 5
_SET_DEVIATION = 3.0
"""Each stand-in set has a bias of its own, which is not shipped, since its base rate differs."""


@dataclass(frozen=True)
class Recipe:
    """One mood's table in `recipe.toml`, which explains each field."""

    mood: str
    shares: dict[str, float]
    positive_share: float
    cue_deviation: float
    entry_deviation: float
    entries: int
    start: dict[str, float]
    at_least: dict[str, float]
    at_most: dict[str, float]


@dataclass(frozen=True)
class Model:
    weights: dict[str, float]
    table: dict[str, float]

    def total(self, turn: Turn) -> float:
        cues = sum(self.weights.get(kind, 0) * strength for kind, strength in turn.cues.items())
        words = sum(self.table.get(entry, 0) * each for entry, each in turn.entries.items())
        return self.weights[BIAS] + cues + words


def fit(turns: Sequence[Turn], recipe: Recipe, barred: set[str]) -> Model:
    """Fit with every entry that is allowed, keep those that do most, and fit again."""
    table = _regress(turns, recipe, _allowed_entries(turns, barred)).table
    ranked = sorted(table, key=lambda entry: -abs(table[entry]))
    return _regress(turns, recipe, set(ranked[: recipe.entries]))


def _allowed_entries(turns: Sequence[Turn], barred: set[str]) -> set[str]:
    """Everyday words and pairs that are in enough real conversations."""
    groups = defaultdict(set)
    spellings: Counter[str] = Counter()
    for turn in turns:
        spellings.update(turn.spellings)
        for entry in turn.entries if turn.source in CHATS else ():
            groups[entry].add(turn.group)
    english = Engine().languages.english

    def everyday(word: str) -> bool:
        is_name = spellings[word.capitalize()] > spellings[word]
        return word.isalpha() and english.knows(word) and not is_name and word not in barred

    return {
        entry
        for entry, behind in groups.items()
        if len(behind) >= _CONVERSATIONS_BEHIND_AN_ENTRY
        and (words := set(entry.split()) - BREAKS)
        and all(map(everyday, words))
    }


def _regress(turns: Sequence[Turn], recipe: Recipe, entries: set[str]) -> Model:
    vectorizer = DictVectorizer()
    features = vectorizer.fit_transform(_row(turn, recipe, entries) for turn in turns)
    columns = [name.split(":") for name in vectorizer.feature_names_]
    start, deviation, low, high = np.array([_prior(*column, recipe) for column in columns]).T
    truth = np.array([turn.labels[recipe.mood] for turn in turns])
    shares = np.array([recipe.shares[turn.source] for turn in turns])
    shares *= np.where(truth, recipe.positive_share, 1)

    # In units of each weight's deviation the prior is a plain square, and the search is quick.
    scaled, at_start = features @ sparse.diags(deviation), features @ start

    def loss_and_slope(moves: Any) -> tuple[float, Any]:
        totals = at_start + scaled @ moves
        loss = shares @ (np.logaddexp(0, totals) - truth * totals) + moves @ moves / 2
        return loss, scaled.T @ (shares * (expit(totals) - truth)) + moves

    bounds = np.column_stack([low - start, high - start]) / deviation[:, None]
    moves = minimize(loss_and_slope, 0 * start, jac=True, method="L-BFGS-B", bounds=bounds).x
    found = defaultdict(dict)
    for (sort, name), weight in zip(columns, start + moves * deviation, strict=True):
        found[sort][name] = round(float(weight), 2)
    return Model(recipe.start | found["cue"], found["entry"])


def _row(turn: Turn, recipe: Recipe, entries: set[str]) -> dict[str, float]:
    row = {f"cue:{kind}": each for kind, each in turn.cues.items() if kind in recipe.start}
    row |= {f"entry:{entry}": turn.entries[entry] for entry in entries.intersection(turn.entries)}
    row[f"cue:{BIAS}"] = 1
    if turn.source not in CHATS:
        row[f"set:{turn.source}"] = 1
    return row


def _prior(sort: str, name: str, recipe: Recipe) -> tuple[float, float, float, float]:
    """A weight's start, its deviation and its bounds. A cue's weight never changes its sign."""
    if sort != "cue":
        return 0, _SET_DEVIATION if sort == "set" else recipe.entry_deviation, -np.inf, np.inf
    start = recipe.start[name]
    low = recipe.at_least.get(name, 0 if start > 0 else -np.inf)
    high = recipe.at_most.get(name, 0 if start < 0 else np.inf)
    return start, recipe.cue_deviation * (0.6 + 0.2 * abs(start)), low, high

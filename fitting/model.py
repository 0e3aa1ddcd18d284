"""Fits every table of weights, each pulled towards the starting weights in `recipe.toml`."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from math import inf
from pathlib import Path

from fitting.corpus import CHATS
from fitting.features import Turn
from sentiment_engine import Engine
from sentiment_engine.extract import wording
from sentiment_engine.score.setback import SETBACK_CUES, SetbackHistory
from sentiment_engine.score.weights import BIAS
from sentiment_history.calibration.regression import Prior, regress

Conversations = Sequence[Sequence[Turn]]

_SETTINGS = tomllib.loads(Path(__file__).with_name("recipe.toml").read_text(encoding="utf-8"))
_BARRED = frozenset(_SETTINGS["barred_words"].split())
_PEOPLE_BEHIND_AN_ENTRY = 12
_SMALLEST_WEIGHT = 0.15
"""A cue with a smaller weight changes little, and still costs time on every message."""
_OF_ONE_TURN = ("setback", "cause")
_SET_DEVIATION = 3.0


@dataclass(frozen=True)
class Recipe:
    """One table of `recipe.toml`, which explains each field."""

    name: str
    shares: dict[str, float]
    positive_share: float
    cue_deviation: float
    start: dict[str, float]
    entry_deviation: float = 0.0
    entries: int = 0
    at_least: dict[str, float] = field(default_factory=dict)
    at_most: dict[str, float] = field(default_factory=dict)

    def cues_of(self, turn: Turn) -> dict[str, float]:
        return turn.own_cues if self.name in _OF_ONE_TURN else turn.live_cues

    def entries_of(self, turn: Turn) -> dict[str, float]:
        counts = self.name in _OF_ONE_TURN or wording.counts_for_moods(turn.own_cues)
        return turn.entries if counts else {}


RECIPES = {name: Recipe(name, **_SETTINGS[name]) for name in (*wording.KINDS, "cause")}


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    weights: dict[str, float]
    table: dict[str, float]
    """The wording table."""

    def wording_total(self, turn: Turn) -> float:
        entries, limit = self.recipe.entries_of(turn), wording.STRONGEST.get(self.recipe.name, 0)
        total = sum(self.table[entry] * entries[entry] for entry in entries if entry in self.table)
        return max(-limit, min(limit, total))

    def total(self, turn: Turn) -> float:
        cues = self.recipe.cues_of(turn).items()
        weighed = sum(self.weights.get(kind, 0) * strength for kind, strength in cues)
        return self.weights[BIAS] + weighed + self.wording_total(turn)


def fit_all(conversations: Conversations, names: Iterable[str] = RECIPES) -> dict[str, Model]:
    """Setbacks come first, because their scores are cues of later turns and of the moods."""
    allowed = _allowed_entries([turn for turns in conversations for turn in turns])
    recipe = RECIPES["setback"]
    chats = [turns for turns in conversations if turns and turns[0].source in recipe.shares]
    setback = Model(recipe, recipe.start, {})
    for _ in range(2):
        setback = _fit(with_setbacks(chats, setback), recipe, allowed)
    turns = with_setbacks(conversations, setback)
    others = {name: _fit(turns, RECIPES[name], allowed) for name in names if name != "setback"}
    return {"setback": setback} | others


def with_setbacks(conversations: Conversations, setback: Model) -> list[Turn]:
    """Every turn, with the cues that the engine would add under this model of setbacks."""
    weights = {"setback": setback.weights | {"setback_wording": 1.0}, "cause": {BIAS: 0.0}}
    found = []
    for turns in conversations:
        history = SetbackHistory()
        for turn in turns:
            cues = turn.own_cues | {"setback_wording": setback.wording_total(turn)}
            history.add(cues, weights)
            added = {kind: cues[kind] for kind in cues if kind in SETBACK_CUES}
            own_cues, live_cues = turn.own_cues | added, turn.live_cues | added
            found.append(replace(turn, own_cues=own_cues, live_cues=live_cues))
    return found


def _fit(turns: Sequence[Turn], recipe: Recipe, allowed: set[str]) -> Model:
    """Fit with every entry that is allowed, keep those that do most, and fit again."""
    labelled = [t for t in turns if recipe.name in t.labels and t.source in recipe.shares]
    table = _regress(labelled, recipe, allowed).table if recipe.entries else {}
    ranked = sorted(table, key=lambda entry: (-abs(table[entry]), entry))
    return _regress(labelled, recipe, set(ranked[: recipe.entries]))


def _allowed_entries(turns: Sequence[Turn]) -> set[str]:
    """Everyday words that enough people have used in real conversations."""
    people = defaultdict(set)
    spellings: Counter[str] = Counter()
    for turn in turns:
        if turn.source in CHATS:
            spellings.update(turn.spellings)
            for entry in turn.entries:
                people[entry].add(turn.person)
    known = _known_words()

    def is_everyday(word: str) -> bool:
        is_name = spellings[word.capitalize()] > spellings[word]
        return word.isalpha() and word in known and not is_name and word not in _BARRED

    shared = (word for word, behind in people.items() if len(behind) >= _PEOPLE_BEHIND_AN_ENTRY)
    return set(filter(is_everyday, shared))


@cache
def _known_words() -> set[str]:
    packs = Engine().languages.all.values()
    return {word for pack in packs if pack.readable for word in pack.known}


def _regress(turns: Sequence[Turn], recipe: Recipe, entries: set[str]) -> Model:
    truth = [turn.labels[recipe.name] for turn in turns]
    shares = [
        recipe.shares[turn.source] * (recipe.positive_share if label else 1)
        for turn, label in zip(turns, truth, strict=True)
    ]
    rows = [_row(turn, recipe, entries) for turn in turns]
    found: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for feature, weight in regress(rows, truth, lambda f: _prior(f, recipe), shares).items():
        sort, name = feature.split(":")
        found[sort][name] = round(weight, 2)
    fitted = recipe.start | found["cue"]
    kept = {kind: w for kind, w in fitted.items() if abs(w) >= _SMALLEST_WEIGHT or kind == BIAS}
    return Model(recipe, kept, found["entry"])


def _row(turn: Turn, recipe: Recipe, entries: set[str]) -> dict[str, float]:
    cues, words = recipe.cues_of(turn), recipe.entries_of(turn)
    row = {f"cue:{kind}": cues[kind] for kind in cues if kind in recipe.start}
    row |= {f"entry:{entry}": words[entry] for entry in words if entry in entries}
    row[f"cue:{BIAS}"] = 1
    if turn.source not in _SETTINGS["everyday_sets"]:
        row[f"set:{turn.source}"] = 1  # Its base rate differs, so it has a bias of its own.
    return row


def _prior(feature: str, recipe: Recipe) -> Prior:
    sort, name = feature.split(":")
    if sort != "cue":
        return Prior(0, _SET_DEVIATION if sort == "set" else recipe.entry_deviation)
    # A cue's weight never changes its sign.
    start = recipe.start[name]
    low = recipe.at_least.get(name, 0 if start > 0 else -inf)
    high = recipe.at_most.get(name, 0 if start < 0 else inf)
    return Prior(start, recipe.cue_deviation * (0.6 + 0.2 * abs(start)), low, high)

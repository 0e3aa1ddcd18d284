"""Fits the shipped weights and the wording table, on the conversations that are not set aside.

python -m fitting.fit DATA_FOLDER [--check]
"""

import argparse
import tomllib
from collections.abc import Sequence
from pathlib import Path

import tomli_w

from fitting import corpus
from fitting.features import Turn, cached_turns
from fitting.measure import ranking
from fitting.regression import BIAS, Model, Recipe, fit
from sentiment_engine.data_files import DATA
from sentiment_engine.extract.wording import KINDS

FOLDS = 5
CACHE = Path(__file__).parent / ".features_cache"
RECIPES = tomllib.loads(Path(__file__).with_name("recipe.toml").read_text(encoding="utf-8"))
BARRED = set(RECIPES["barred_words"].split())


def labelled_turns(folder: Path, recipe: Recipe, suffix: str = "") -> list[Turn]:
    names = [name + suffix if name in corpus.CHATS else name for name in recipe.shares]
    turns = [turn for name in names for turn in cached_turns(folder, name, CACHE)]
    return [turn for turn in turns if recipe.mood in turn.labels]


def cross_validate(familiar: Sequence[Turn], unfamiliar: Sequence[Turn], recipe: Recipe) -> None:
    """Print how each turn ranks under a fit to the other folds. Strangers will be in between."""

    def fold_of(turn: Turn) -> int:
        return corpus.stable_hash(f"fold {turn.group}") % FOLDS

    training = [*familiar, *unfamiliar]
    models = [
        fit([turn for turn in training if fold_of(turn) != fold], recipe, BARRED)
        for fold in range(FOLDS)
    ]
    parts = {
        "chats": [turn for turn in familiar if turn.source in corpus.CHATS],
        "chats, without phrases that fire in only one": unfamiliar,
    }
    for name in recipe.shares:
        parts[name] = [turn for turn in familiar if turn.source == name]
    for name, turns in parts.items():
        truth = [turn.labels[recipe.mood] for turn in turns]
        figures = ranking(truth, [models[fold_of(turn)].total(turn) for turn in turns])
        print(f"{recipe.mood}, {name}:", " / ".join(f"{figure:.3f}" for figure in figures))


def rewrite(name: str, tables: dict[str, dict[str, float]]) -> None:
    """Replace these tables of a data file, and keep its opening comment and its other tables."""
    path = DATA / f"{name}.toml"
    text = path.read_text(encoding="utf-8")
    merged = tomllib.loads(text)
    for mood, weights in tables.items():
        order = sorted(weights, key=lambda key: (key != BIAS, -weights[key], key))
        merged[mood] = {key: weights[key] for key in order if weights[key]}
    comment = text[: text.index("\n[") + 1]
    path.write_text(comment + tomli_w.dumps(merged), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.jsonl.gz for each set in recipe.toml")
    parser.add_argument("--check", action="store_true", help="cross-validate, and write nothing")
    arguments = parser.parse_args()
    models: dict[str, Model] = {}
    for mood in KINDS:
        recipe = Recipe(mood, **RECIPES[mood])
        familiar = labelled_turns(arguments.folder, recipe)
        unfamiliar = labelled_turns(arguments.folder, recipe, "-unfamiliar")
        unfamiliar = [turn for turn in unfamiliar if turn.source in corpus.CHATS]
        if arguments.check:
            cross_validate(familiar, unfamiliar, recipe)
        else:
            models[mood] = fit(familiar + unfamiliar, recipe, BARRED)
    if models:
        signs = {mood: {above: 1.0, below: -1.0} for mood, (above, below) in KINDS.items()}
        rewrite("weights", {mood: model.weights | signs[mood] for mood, model in models.items()})
        rewrite("wording", {mood: model.table for mood, model in models.items()})


if __name__ == "__main__":
    main()

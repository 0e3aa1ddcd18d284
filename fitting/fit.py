"""Fits the shipped weights and wording tables, or cross-validates them by person.

python -m fitting.fit DATA_FOLDER [--check]
"""

import argparse
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import tomlkit

from fitting import corpus
from fitting.features import Turn, cached_conversations
from fitting.model import RECIPES, Conversations, fit_all, with_setbacks
from sentiment_engine.data_files import DATA
from sentiment_engine.extract.wording import KINDS
from sentiment_engine.score.weights import BIAS
from sentiment_history.calibration.ranking import ranking

FOLDS = 5


def cross_validated(
    conversations: Conversations, names: Iterable[str] = RECIPES
) -> dict[str, list[tuple[Turn, float]]]:
    """Each labelled turn with its total, under a fit that saw none of that person's turns."""
    folds = [corpus.stable_hash(f"fold {turns[0].person}") % FOLDS for turns in conversations]
    scored = defaultdict(list)
    for fold in range(FOLDS):
        pairs = list(zip(conversations, folds, strict=True))
        models = fit_all([turns for turns, its in pairs if its != fold], names)
        unseen = with_setbacks([turns for turns, its in pairs if its == fold], models["setback"])
        for name, model in models.items():
            scored[name] += [(turn, model.total(turn)) for turn in unseen if name in turn.labels]
    return scored


def check(conversations: Conversations) -> None:
    for name, scored in cross_validated(conversations).items():
        parts = {"all chats": corpus.CHATS} | {source: (source,) for source in RECIPES[name].shares}
        for title, sources in parts.items():
            rows = [(turn.labels[name], total) for turn, total in scored if turn.source in sources]
            figures = ranking(*zip(*rows, strict=True)).items()
            print(f"{name}, {title}:", ", ".join(f"{key} {value:.3f}" for key, value in figures))


def rewrite(name: str, tables: dict[str, dict[str, float]]) -> None:
    """Replace these tables of a data file, and keep its opening comment and its other tables."""
    path = DATA / f"{name}.toml"
    text = path.read_text(encoding="utf-8")
    merged = tomllib.loads(text)
    for table, weights in tables.items():
        order = sorted(weights, key=lambda key: (key != BIAS, -weights[key], key))
        merged[table] = {key: weights[key] for key in order if weights[key] or key == BIAS}
    comment = text[: text.index("\n[") + 1]
    path.write_text(comment + tomlkit.dumps(merged), encoding="utf-8")


def load(folder: Path) -> Conversations:
    sources = dict.fromkeys(source for recipe in RECIPES.values() for source in recipe.shares)
    return [turns for source in sources for turns in cached_conversations(folder, source) if turns]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.jsonl.gz for each set in recipe.toml")
    parser.add_argument("--check", action="store_true", help="cross-validate, and write nothing")
    arguments = parser.parse_args()
    conversations = load(arguments.folder)
    if arguments.check:
        check(conversations)
        return
    models = fit_all(conversations)
    signs = {name: {above: 1.0, below: -1.0} for name, (above, below) in KINDS.items()}
    rewrite(
        "weights", {name: model.weights | signs.get(name, {}) for name, model in models.items()}
    )
    rewrite("wording", {name: models[name].table for name in KINDS})


if __name__ == "__main__":
    main()

"""Reads the shipped language packs, each of which is a file or a folder of files."""

from collections.abc import Mapping
from typing import Any

from sentiment_engine import data_files
from sentiment_engine.lexicon.pack import Edits

_FOLDER = data_files.DATA / "languages"


def shipped_codes() -> list[str]:
    paths = [*_FOLDER.glob("*.toml"), *(path.parent for path in _FOLDER.glob("*/pack.toml"))]
    return sorted(path.stem for path in paths)


def read_pack(code: str) -> dict[str, Any]:
    """A pack as it is written, with the tables of its files joined."""
    if not (_FOLDER / code).is_dir():
        return data_files.load(f"languages/{code}")
    pack: dict[str, Any] = {}
    for path in sorted((_FOLDER / code).glob("*.toml")):
        for key, value in data_files.load(f"languages/{code}/{path.stem}").items():
            pack[key] = pack[key] | value if key in pack else value
    return pack


def phrases_only(pack: Mapping[str, Any]) -> dict[str, Any]:
    """A pack without its kinds' descriptions and examples, which only people and tests read."""
    bare = dict(pack)
    for section in ("cues", "assistant"):
        if isinstance(pack.get(section), dict):
            bare[section] = {
                kind: entry.get("phrases") if isinstance(entry, dict) else entry
                for kind, entry in pack[section].items()
            }
    return bare


def current_edits(code: str, edits: Edits) -> Edits:
    """A user's edits, in which a `remove` of a retired phrase removes its successors instead."""
    if not edits.get("remove"):
        return edits
    retired = data_files.load("retired_phrases").get(code, {})
    replaced = edits.get("replace", {})
    remove: dict[str, list[str]] = {name: [] for name in edits["remove"]}
    for name, phrases in edits["remove"].items():
        for phrase in phrases:
            if name in replaced or phrase not in retired.get(name, ()):
                remove[name].append(phrase)
                continue
            for successor_list, successors in retired[name][phrase].items():
                if successor_list not in replaced:
                    remove.setdefault(successor_list, []).extend(successors)
    return {**edits, "remove": remove}

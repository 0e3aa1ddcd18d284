"""Reads the shipped language packs, each of which is a file or a folder of files."""

from collections.abc import Mapping
from typing import Any

from sentiment_engine import data_files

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

"""The hosts' settings files, in JSON or TOML, as plain data and back."""

import json
import tomllib
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit

from sentiment_hosts.setup.edits import Document, merge_patch
from sentiment_hosts.setup.system import SetupError, read_file


def read_document(path: Path) -> Document:
    text = read_file(path) or ""
    try:
        is_toml = path.suffix == ".toml"
        document = tomllib.loads(text) if is_toml else json.loads(text.strip() or "{}")
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path} is not valid TOML: {error}. Nothing was changed.") from None
    except json.JSONDecodeError as error:
        raise SetupError(
            f"{path}, line {error.lineno}: {error.msg}. Only plain JSON, with no comments, "
            "can be changed without loss. Nothing was changed."
        ) from None
    if not isinstance(document, dict):
        raise SetupError(f"{path} should hold a JSON object. Nothing was changed.")
    return document


def document_text(path: Path, document: Document) -> str:
    """The text for a file that is to hold `document`. TOML keeps its comments and layout."""
    if path.suffix != ".toml":
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    before = read_file(path) or ""
    written = tomlkit.parse(before)
    _patch(written, merge_patch(written.unwrap(), document))
    text = _with_comments_of(before, written.as_string())
    if tomllib.loads(text) != document:
        raise SetupError(f"{path} cannot be changed without loss. Nothing was changed.")
    return text


def _with_comments_of(before: str, after: str) -> str:
    """tomlkit removes a table together with the comments below it, which are the user's."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lines: list[str] = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            comments = (line for line in old[start:end] if line.lstrip().startswith("#"))
            lines += (
                f"{each.rstrip()}\n" for each in comments if each not in new[new_start:new_end]
            )
        lines += new[new_start:new_end]
    return "".join(lines)


def _patch(table: Any, patch: Document) -> None:
    for key, value in patch.items():
        if value is None:
            del table[key]
        elif isinstance(value, dict) and isinstance(table.get(key), dict):
            _patch(table[key], value)
        elif isinstance(value, dict) and not isinstance(table, tomlkit.TOMLDocument):
            # A heading among dotted keys would take in the settings that follow them.
            table[key] = tomlkit.inline_table()
            _patch(table[key], value)
        else:
            table[key] = value

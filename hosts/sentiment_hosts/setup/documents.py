"""The hosts' settings files, in JSON or TOML, as plain data and back."""

import json
import tomllib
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
    written = tomlkit.parse(read_file(path) or "")
    _patch(written, merge_patch(written.unwrap(), document))
    if tomllib.loads(written.as_string()) != document:
        raise SetupError(f"{path} cannot be changed without loss. Nothing was changed.")
    return written.as_string()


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

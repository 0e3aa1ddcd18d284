"""Gathers the settings from flags, `SENTIMENT_*` variables and a TOML file, in that order."""

import dataclasses
import os
import tomllib
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import EnvSettingsSource
from pydantic_settings import SettingsError as UnreadableVariable

from sentiment_engine import Config
from sentiment_streams.mapping import Source
from sentiment_streams.records import describe_problem
from sentiment_streams.settings.model import Settings, SettingsError

_PATHS = (
    "data_dir",
    "calibration",
    "language_packs",
    "kafka_ca_file",
    "kafka_cert_file",
    "kafka_key_file",
)


def load_settings(config_file: Path | None = None, **flags: Any) -> Settings:
    """Gather the settings. A flag that is `None` was not given."""
    path = config_file or find_config_file()
    in_file = read_settings_file(path) if path else {}
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**given, in_file=in_file)  # type: ignore[call-arg]
    except UnreadableVariable as error:
        if '"sources"' in str(error):
            raise SettingsError("SENTIMENT_SOURCES must be a JSON list of objects.") from None
        raise SettingsError("SENTIMENT_ENGINE and its tables must be JSON objects.") from None
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
    keys = [str(key) for key in problem["loc"]]
    if keys[0] in given:
        source = f"--{keys[0].replace('_', '-')}"
    elif _holds(EnvSettingsSource(Settings)(), keys):
        source = "SENTIMENT_" + "__".join(takewhile(lambda key: not key.isdigit(), keys)).upper()
    else:
        source = str(path)
    raise SettingsError(f"{source}: {_describe(problem, keys)}")


def default_config_file() -> Path:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return folder / "sentiment" / "config.toml"


def find_config_file() -> Path | None:
    if named := os.environ.get("SENTIMENT_CONFIG"):
        return Path(named).expanduser()
    return default_config_file() if default_config_file().is_file() else None


def read_text(path: Path) -> str:
    """Read a file that a setting names, as an editor on any system may have saved it."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    # pydantic-settings would take a key such as `_env_file` for one of its own options.
    if unknown := [key for key in values if key not in Settings.model_fields]:
        raise SettingsError(f"{path}: {_unknown_key(unknown[:1])}")
    return {key: _beside(path, value) if key in _PATHS else value for key, value in values.items()}


def _beside(config_file: Path, value: object) -> object:
    """A relative path in the file means the same from whichever folder a command starts in."""
    if isinstance(value, list):
        return [_beside(config_file, item) for item in value]
    if isinstance(value, str):
        return str(config_file.absolute().parent / Path(value).expanduser())
    return value


def _holds(table: object, keys: list[str]) -> bool:
    if not keys or not isinstance(table, dict):
        return True
    return keys[0] in table and _holds(table[keys[0]], keys[1:])


def _describe(problem: Mapping[str, Any], keys: list[str]) -> str:
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return _unknown_key(keys)
    return describe_problem(problem)


def _unknown_key(keys: list[str]) -> str:
    fields = dataclasses.fields(Source if keys[0] == "sources" else Config)
    valid = [field.name for field in fields] if len(keys) > 1 else Settings.model_fields
    return f"{'.'.join(keys)}: unknown setting. The choices are: {', '.join(valid)}."

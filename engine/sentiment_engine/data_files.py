"""Loads the engine's data files, and checks a user's overrides against them."""

import math
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from sys import intern
from typing import Any

from sentiment_engine.config import ConfigError

DATA = Path(__file__).parent / "data"


@cache
def load(name: str) -> dict[str, Any]:
    """The contents of `data/<name>.toml`, shared between callers: do not change them."""
    return _interned(tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8")))


def _interned(table: dict[str, Any]) -> dict[str, Any]:
    """Most keys are names of cues, and a lookup is quickest when it meets the same object."""
    return {
        intern(key): _interned(value) if isinstance(value, dict) else value
        for key, value in table.items()
    }


def check_keys(where: str, given: Iterable[str], valid: Iterable[str]) -> None:
    choices = list(valid)
    for key in given:
        if key not in choices:
            raise ConfigError(f"{where}.{key} is unknown; choose from: {', '.join(choices)}")


def check_range(where: str, value: float, low: float, high: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        bounds = f"from {low} to {high}" if high < math.inf else f"of at least {low}"
        raise ConfigError(f"{where} must be a number {bounds}, not {value!r}")


def check_numbers(where: str, table: Mapping[str, float], low: float, high: float) -> None:
    for key, value in table.items():
        check_range(f"{where}.{key}", value, low, high)

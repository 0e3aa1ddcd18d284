"""Checks the shape of a `Config`. The names in its tables are checked where they are used."""

from collections.abc import Mapping

from sentiment_engine.config import Config, ConfigError
from sentiment_engine.data_files import check_range
from sentiment_engine.message import to_zone


def check_config(config: Config) -> None:
    if not isinstance(config, Config):
        raise ConfigError(f"config must be a Config, not {type(config).__name__}")
    for name in ("max_messages", "max_age_ms", "half_life_ms"):
        if not isinstance(getattr(config, name), int):
            raise ConfigError(f"{name} must be a whole number")
    check_range("max_messages", config.max_messages, 1, 1000)
    check_range("max_age_ms", config.max_age_ms, 1)
    check_range("decay_factor", config.decay_factor, 0, 1)
    check_range("half_life_ms", config.half_life_ms, 1)
    if config.timezone is not None:
        try:
            to_zone(config.timezone if isinstance(config.timezone, str) else "")
        except ValueError as error:
            raise ConfigError(str(error)) from None
    _entries("weights", config.weights, depth=2)
    _entries("thresholds", config.thresholds, depth=2)
    for where, wording in _entries("hints", config.hints, depth=1):
        if not isinstance(wording, str):
            raise ConfigError(f'{where} must be text; "" silences the hint')
    for where, phrases in _entries("languages", config.languages, depth=3):
        _check_texts(where, phrases)
    _check_texts("language_packs", config.language_packs)


def _entries(where: str, table: object, depth: int) -> list[tuple[str, object]]:
    """The values that lie this many tables deep, each with its dotted key."""
    if depth == 0:
        return [(where, table)]
    if not isinstance(table, Mapping):
        raise ConfigError(f"{where} must be a table, not {type(table).__name__}")
    return [entry for key in table for entry in _entries(f"{where}.{key}", table[key], depth - 1)]


def _check_texts(where: str, texts: object) -> None:
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise ConfigError(f"{where} must be a list of texts")

"""The engine that the settings describe, with the user's own extractors loaded."""

import dataclasses
import pkgutil
from collections.abc import Callable
from typing import Any

from sentiment_engine import Config, ConfigError, Engine
from sentiment_engine.extract.custom import ErrorHandler, FailureLog
from sentiment_streams.settings.calibration_file import read_calibration
from sentiment_streams.settings.loading import read_text
from sentiment_streams.settings.model import Settings, SettingsError


def build_engine(
    settings: Settings, on_error: ErrorHandler | None = None, calibrated: bool = True
) -> Engine:
    """Raises `SettingsError` if the engine refuses its settings or an extractor does not load."""
    try:
        engine = Engine(engine_config(settings, calibrated), on_error=on_error)
    except ConfigError as error:
        if calibrated and settings.calibration_file.exists():
            build_engine(settings, calibrated=False)  # If this passes, the file is at fault.
            raise SettingsError(f"{settings.calibration_file}: {error}") from None
        raise SettingsError(f"engine: {error}") from None
    for path in settings.extractors:
        try:
            engine.register_extractor(_load_extractor(path))
        except ConfigError as error:
            raise SettingsError(f"extractors: {path}: {error}") from None
    return engine


def start_engine(settings: Settings, count_failure: Callable[[str], None] | None = None) -> Engine:
    """A service's engine, with every language ready. It logs an extractor's first failure."""
    log_once = FailureLog()

    def on_error(name: str, error: Exception) -> None:
        if count_failure:
            count_failure(name)
        log_once(name, error)

    engine = build_engine(settings, on_error)
    engine.prepare()
    return engine


def engine_config(settings: Settings, calibrated: bool = True) -> Config:
    config = _calibrated(settings) if calibrated else settings.engine
    return dataclasses.replace(
        config,
        timezone=settings.timezone or config.timezone,
        language_packs=(*config.language_packs, *map(read_text, settings.language_packs)),
    )


def _calibrated(settings: Settings) -> Config:
    """The `engine` settings over the weights and thresholds that `sentiment calibrate` fitted."""
    path = settings.calibration_file
    if not (settings.calibration or path.exists()):
        return settings.engine
    return read_calibration(path).under(settings.engine)


def _load_extractor(path: str) -> Any:
    try:
        found = pkgutil.resolve_name(path)
        extractor = found() if isinstance(found, type) else found
    except Exception as error:  # Importing runs the user's code, which may raise anything.
        raise SettingsError(
            f"extractors: cannot load {path!r} ({type(error).__name__}: {error}). "
            "Give package.module:name, for a module that is installed or on PYTHONPATH."
        ) from None
    return extractor

"""Reads and writes `calibration.toml`, the weights and thresholds that were fitted to a user."""

import shutil
from pathlib import Path

import tomlkit

from sentiment_engine import Config
from sentiment_streams.errors import Refused
from sentiment_streams.private_files import private_draft
from sentiment_streams.records import Calibration, parse
from sentiment_streams.settings.loading import read_settings_file
from sentiment_streams.settings.model import SettingsError

_HEADER = (
    "# Written by `sentiment calibrate`, format 1.\n"
    "# `sentiment calibrate --reset` goes back to the defaults.\n\n"
)


def read_calibration(path: Path) -> Calibration:
    try:
        fitted = parse(Config, read_settings_file(path).get("engine", {}))
    except Refused as error:
        raise SettingsError(f"{path}: {error}") from None
    return Calibration(fitted.weights, fitted.thresholds)


def write_calibration(path: Path, calibration: Calibration) -> None:
    """Raises `OSError`. The old file is kept, since it may have been fitted to more."""
    data = (_HEADER + tomlkit.dumps({"engine": vars(calibration)})).encode()
    if path.is_file() and path.read_bytes() == data:
        return
    with private_draft(path, data) as draft:
        if path.is_file():
            shutil.copy(path, path.with_name(f"{path.name}.previous"))
        draft.replace(path)

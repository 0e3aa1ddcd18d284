"""Reads a person's mood from their chat messages, with heuristics that can always say why.

The names in `exports.py` load on first use. A hook runs before every prompt, and must be able to
import the rules of authorship without waiting for the rest of the engine.
"""

from importlib import import_module
from typing import TYPE_CHECKING

# ruff: noqa: F405
__all__ = [
    "HINT_LABEL", "SETBACK_FROM", "WITHDRAWAL", "Action", "Config", "ConfigError", "Engine",
    "Extractor", "Mark", "Message", "Observed", "Reading", "Scorer", "Scores", "Signal", "State",
    "Strategy", "Turn", "Window", "explain",
]  # fmt: skip

if TYPE_CHECKING:
    from sentiment_engine.exports import *  # noqa: F403
else:

    def __dir__():
        return list({*globals(), *__all__})

    def __getattr__(name):
        # The engine's own modules import `data_files` from here, and must not start the loading.
        exports = vars(import_module("sentiment_engine.exports")) if name != "data_files" else {}
        if name not in exports:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = exports[name]
        return exports[name]

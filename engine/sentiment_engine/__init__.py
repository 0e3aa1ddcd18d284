"""Reads a person's mood from their chat messages, with heuristics that can always say why."""

from sentiment_engine.config import Config, ConfigError
from sentiment_engine.engine import Engine
from sentiment_engine.extract.custom import Extractor, Observed, Turn
from sentiment_engine.hints import HINT_LABEL, WITHDRAWAL
from sentiment_engine.message import DEFAULT_SESSION, Message, to_millis, to_role, to_zone
from sentiment_engine.reading import (
    DIMENSION_OF_MOOD,
    DIMENSIONS,
    EMOTIONS,
    MOODS,
    STRATEGY_MOODS,
    STYLES,
    Action,
    Dimension,
    FrustrationCause,
    Mark,
    Mood,
    Reading,
    Signal,
    State,
    Strategy,
    StrategyMood,
    Style,
)
from sentiment_engine.score.explanation import explain, reasons
from sentiment_engine.score.weights import Scorer, Scores
from sentiment_engine.text.prose import is_machine_written
from sentiment_engine.verdicts import to_mood
from sentiment_engine.window import Window

__all__ = [
    "DEFAULT_SESSION",
    "DIMENSIONS",
    "DIMENSION_OF_MOOD",
    "EMOTIONS",
    "HINT_LABEL",
    "MOODS",
    "STRATEGY_MOODS",
    "STYLES",
    "WITHDRAWAL",
    "Action",
    "Config",
    "ConfigError",
    "Dimension",
    "Engine",
    "Extractor",
    "FrustrationCause",
    "Mark",
    "Message",
    "Mood",
    "Observed",
    "Reading",
    "Scorer",
    "Scores",
    "Signal",
    "State",
    "Strategy",
    "StrategyMood",
    "Style",
    "Turn",
    "Window",
    "explain",
    "is_machine_written",
    "reasons",
    "to_millis",
    "to_mood",
    "to_role",
    "to_zone",
]  # fmt: skip

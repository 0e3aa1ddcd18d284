"""Reads a person's mood from their chat messages, with heuristics that can always say why."""

from sentiment_engine.config import Config, ConfigError
from sentiment_engine.message import Message, to_millis, to_role, to_zone
from sentiment_engine.reading import (
    DIMENSIONS, EMOTIONS, MOODS, STYLES, Dimension, Mood, Reading, Signal, State, Strategy, Style,
)

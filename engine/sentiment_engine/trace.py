"""What a window keeps of one message: numbers and the names of cues, never text.

A trace is a plain tuple so that a snapshot is JSON as it stands, with nothing to convert.
"""

from typing import Final

from sentiment_engine.cues import Cues

Trace = tuple[int, int, float, Cues, dict[str, dict[str, float]] | None]

TIME: Final = 0
WORDS: Final = 1
CARRY: Final = 2
"""The share of earlier messages' cues that survived this message and the silence before it."""
CUES: Final = 3
CUSTOM: Final = 4
"""What each custom extractor observed, by its name."""

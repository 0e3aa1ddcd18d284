"""The turns that were read as one mood and labelled as another, each with its reasons."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sentiment_cli.calibration.examples import MOOD_DIMENSIONS, Example
from sentiment_engine import DIMENSION_OF_MOOD, Engine

_MOST_CUES = 4


@dataclass(frozen=True)
class Mistake:
    place: str
    kind: Literal["false alarm", "missed"]
    dimension: str
    score: float
    cues: list[str]
    """Those that raised the score, most first."""
    text: str


def mistakes(engine: Engine, examples: Iterable[Example]) -> list[Mistake]:
    """False alarms and then misses, each with the most confident first."""
    found = filter(None, (_mistake(engine, example) for example in examples))
    return sorted(found, key=lambda m: (m.kind, m.score if m.kind == "missed" else -m.score))


def _mistake(engine: Engine, example: Example) -> Mistake | None:
    """A turn with two true moods is right if its strategy answers either."""
    read = DIMENSION_OF_MOOD.get(example.strategy.mood or "calm", "")
    true = [name for name in MOOD_DIMENSIONS if example.labels.get(name)]
    kind: Literal["false alarm", "missed"]
    if example.labels.get(read) == 0:
        kind, name = "false alarm", read
    elif true and read not in true:
        kind, name = "missed", true[0]
    else:
        return None
    weights = engine.weights[name]
    pulls = {cue: strength * weights.get(cue, 0) for cue, strength in example.cues.items()}
    raising = sorted((cue for cue in pulls if pulls[cue] > 0), key=lambda cue: -pulls[cue])
    score = example.scores[name]
    return Mistake(example.place, kind, name, score, raising[:_MOST_CUES], example.text)

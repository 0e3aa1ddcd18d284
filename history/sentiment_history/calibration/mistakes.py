"""The turns that were read as one mood and labelled as another, each with its reasons."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from sentiment_engine import DIMENSION_OF_MOOD, Engine, Strategy
from sentiment_history.calibration.examples import MOOD_DIMENSIONS, Example

_MOST_CUES = 4

MistakeKind = Literal["false alarm", "missed"]


@dataclass(frozen=True)
class Mistake:
    place: str
    kind: MistakeKind
    dimension: str
    score: float
    cues: list[str]
    """Those that raised the score, most first."""
    text: str


def mistakes(engine: Engine, examples: Iterable[Example]) -> list[Mistake]:
    """False alarms and then misses, each with the most confident first."""
    found = filter(None, (_mistake(engine, example) for example in examples))
    return sorted(found, key=lambda m: (m.kind, m.score if m.kind == "missed" else -m.score))


def misreading(strategy: Strategy, labels: Mapping[str, float]) -> tuple[MistakeKind, str] | None:
    """What is wrong, and in which dimension. Of two true moods, a strategy may answer either."""
    read = DIMENSION_OF_MOOD.get(strategy.mood or "calm", "")
    if labels.get(read) == 0:
        return "false alarm", read
    true = [name for name in MOOD_DIMENSIONS if labels.get(name)]
    return ("missed", true[0]) if true and read not in true else None


def _mistake(engine: Engine, example: Example) -> Mistake | None:
    if not (found := misreading(example.strategy, example.labels)):
        return None
    kind, name = found
    weights = engine.weights[name]
    pulls = {cue: strength * weights.get(cue, 0) for cue, strength in example.cues.items()}
    raising = sorted((cue for cue in pulls if pulls[cue] > 0), key=lambda cue: -pulls[cue])
    score = example.scores[name]
    return Mistake(example.place, kind, name, score, raising[:_MOST_CUES], example.text)

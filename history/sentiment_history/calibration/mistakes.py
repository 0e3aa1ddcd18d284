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


def mistakes(engine: Engine, examples: Iterable[tuple[Example, str]]) -> list[Mistake]:
    """False alarms and then misses, the most confident first. Each example comes with its text."""
    found = filter(None, (_mistake(engine, example, text) for example, text in examples))
    return sorted(found, key=lambda m: (m.kind, m.score if m.kind == "missed" else -m.score))


def misreading(strategy: Strategy, labels: Mapping[str, float]) -> tuple[MistakeKind, str] | None:
    """What is wrong, and in which dimension. Of two true moods, a strategy may answer either."""
    read = DIMENSION_OF_MOOD.get(strategy.mood or "calm", "")
    if labels.get(read) == 0:
        return "false alarm", read
    true = [name for name in MOOD_DIMENSIONS if labels.get(name)]
    return ("missed", true[0]) if true and read not in true else None


def _mistake(engine: Engine, example: Example, text: str) -> Mistake | None:
    if example.is_misread is False:
        return None
    if not (found := misreading(example.strategy, example.labels)):
        # The person said only that calm was wrong, or the verdict was about distress.
        mood = example.strategy.mood
        unnamed = Mistake(example.place, "false alarm" if mood else "missed", "a mood", 0, [], text)
        return unnamed if example.is_misread else None
    kind, name = found
    weights = engine.weights[name]
    pulls = {cue: strength * weights.get(cue, 0) for cue, strength in example.cues.items()}
    raising = sorted((cue for cue in pulls if pulls[cue] > 0), key=lambda cue: -pulls[cue])
    score = example.scores[name]
    return Mistake(example.place, kind, name, score, raising[:_MOST_CUES], text)

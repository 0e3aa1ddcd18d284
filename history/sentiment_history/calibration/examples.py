"""Readings beside the truth about them, from labelled conversations, verdicts or marks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sentiment_engine import (
    DIMENSION_OF_MOOD,
    STYLES,
    Engine,
    Mood,
    Scores,
    Strategy,
    StrategyMood,
    Style,
)
from sentiment_engine.lexicon.cues import EXTRACTOR_OF
from sentiment_engine.message import USER
from sentiment_engine.score.strategies import NEUTRAL, distress
from sentiment_history.calibration.marks_file import MarkedTurn
from sentiment_history.scoring import Scorer
from sentiment_history.transcripts import Conversation
from sentiment_streams.errors import UserError
from sentiment_streams.printable import plain
from sentiment_streams.records import Feedback

MOOD_DIMENSIONS: tuple[str, ...] = tuple(DIMENSION_OF_MOOD.values())
_ANGER = "frustration_level"


@dataclass(frozen=True, slots=True)
class Example:
    place: str
    """Where a person can find it again."""
    group: str
    """Examples of one conversation or thread stay on one side of a cross-validation."""
    labels: Mapping[str, float]
    scores: Mapping[str, float]
    cues: Mapping[str, float]
    strategy: Strategy
    text: str = ""

    @property
    def style(self) -> Style:
        return self.strategy.style

    @property
    def angry(self) -> bool:
        return self.labels.get(_ANGER) == 2


@dataclass(frozen=True, slots=True)
class Replay:
    """What the engine made of one labelled conversation."""

    id: str
    examples: list[Example]
    style: Style
    accept: list[str] | None
    """For a scenario, the styles that it may end in."""
    kind: str


def replay(engine: Engine, conversation: Conversation) -> Replay:
    """Score each labelled turn from what was said and done up to it, never from what came later."""
    scorer = Scorer(conversation.thread, engine)
    window = scorer.window
    examples, number = [], 0
    # An id reads "set:group:item" where several lines belong together.
    group = (
        conversation.id.rpartition(":")[0] if conversation.id.count(":") == 2 else conversation.id
    )
    for entry in conversation.entries:
        scored, message = scorer.add(entry), entry.message
        number += message is not None
        if entry.labels and message and message.role == USER:
            reading = scored.reading if scored else window.read()
            place = f"{conversation.id}, message {number}"
            known = _checked(entry.labels, plain(place))
            scores = {name: getattr(reading.state, name) for name in Scores._fields}
            cues, text = window.cues(), message.content
            examples.append(Example(place, group, known, scores, cues, reading.strategy, text))
    accept = conversation.fields.get("accept")
    if accept is not None and not (isinstance(accept, list) and all(s in STYLES for s in accept)):
        raise UserError(f"{plain(conversation.id)}: accept must list some of {', '.join(STYLES)}.")
    kind = str(conversation.fields.get("kind", "all"))
    return Replay(conversation.id, examples, window.style, accept, kind)


def from_verdicts(engine: Engine, verdicts: Iterable[Feedback]) -> Iterator[Example]:
    for number, kept in enumerate(verdicts, 1):
        if labels := _labels(_mood_of(engine, kept), kept.verdict, kept.actual):
            yield _scored_again(engine, f"verdict {number}", str(number), labels, kept.cues)


def from_marks(engine: Engine, marks: Iterable[MarkedTurn]) -> Iterator[Example]:
    for mark in marks:
        if labels := _labels(mark.mood, mark.verdict, mark.actual):
            place = f"{mark.conversation}-{mark.turn}"  # As the report's search takes it.
            yield _scored_again(engine, place, mark.conversation, labels, mark.cues)


def _mood_of(engine: Engine, kept: Feedback) -> StrategyMood | None:
    """A verdict names the style. Of the moods that share one, it was the strongest."""
    levels = {
        mood: kept.dimensions.get(rule.name, rule.leave)
        for mood, rule in engine.rules.by_mood.items()
        if rule.strategy.style == kept.style
    }
    return max(levels, key=levels.__getitem__, default=None)


def _labels(read: StrategyMood | None, verdict: str, actual: Mood | None) -> dict[str, float]:
    """What a verdict says of each dimension. "Not neutral" alone says nothing."""
    true = (read or "calm") if verdict == "right" else actual
    if true == "calm" or true in DIMENSION_OF_MOOD:
        return {name: float(mood == true) for mood, name in DIMENSION_OF_MOOD.items()}
    # Distress is no dimension, and rules none out.
    if verdict == "wrong" and read in DIMENSION_OF_MOOD:
        return {DIMENSION_OF_MOOD[read]: 0.0}
    return {}


def _scored_again(
    engine: Engine, place: str, group: str, labels: dict[str, float], cues: Mapping[str, float]
) -> Example:
    """Read cues with today's settings, as if no strategy was being held."""
    known = {kind: strength for kind, strength in cues.items() if kind in EXTRACTOR_OF}
    scores = engine.scorer([], known)
    rule = engine.rules.choose([*scores, distress(known)], confidence=1, held=None)
    by_name = dict(zip(Scores._fields, scores, strict=True))
    return Example(place, group, labels, by_name, known, rule.strategy if rule else NEUTRAL)


def _checked(labels: Mapping[str, Any], where: str) -> dict[str, float]:
    known = {}
    for name, value in labels.items():
        if value is None or name not in (*Scores._fields, _ANGER):
            continue
        number = isinstance(value, int | float)
        if name in MOOD_DIMENSIONS and not (number and value in (0, 1)):
            raise UserError(f"{where}: the label {name} must be 0 or 1.")
        if not (number and -1 <= value <= 2):
            raise UserError(f"{where}: the label {name} must be a number in its range.")
        known[name] = float(value)
    return known

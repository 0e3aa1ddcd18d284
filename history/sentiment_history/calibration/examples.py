"""Readings beside the truth about them, from labelled conversations, verdicts or marks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sentiment_engine import (
    DIMENSION_OF_MOOD,
    STYLES,
    Engine,
    Reading,
    Scores,
    Strategy,
    StrategyMood,
    Style,
)
from sentiment_engine.lexicon.cues import EXTRACTOR_OF
from sentiment_engine.message import USER
from sentiment_engine.score.strategies import NEUTRAL, distress
from sentiment_engine.verdicts import PHRASE_GROUPS, discount, kind_of
from sentiment_history.calibration.marks_file import MarkedTurn
from sentiment_history.scoring import Scorer
from sentiment_history.transcripts import Conversation
from sentiment_streams.errors import UserError
from sentiment_streams.printable import plain
from sentiment_streams.records import Feedback

MOOD_DIMENSIONS: tuple[str, ...] = tuple(DIMENSION_OF_MOOD.values())
SCORES = ("setback", *Scores._fields)
YES_OR_NO = ("setback", *MOOD_DIMENSIONS)
"""The scores whose labels are 0 or 1."""
ANGER = "frustration_level"


@dataclass(frozen=True, slots=True)
class Example:
    place: str
    """Where a person can find it again."""
    group: str
    """Its author, or failing that its conversation. A group is resampled and held out whole."""
    labels: Mapping[str, float]
    scores: Mapping[str, float]
    cues: Mapping[str, float]
    """With the phrase groups behind them, where those are known."""
    strategy: Strategy
    is_misread: bool | None = None
    """For a verdict or a mark: whether the strategy goes against what the person said."""


@dataclass(frozen=True, slots=True)
class LabelledTurn:
    """An example that comes with its message and its whole reading."""

    example: Example
    reading: Reading
    text: str
    true_cause: str | None


@dataclass(frozen=True, slots=True)
class Replay:
    """What the engine made of one labelled conversation."""

    id: str
    group: str
    turns: list[LabelledTurn]
    style: Style
    accept: list[str] | None
    """For a scenario, the styles that it may end in."""
    kind: str

    @property
    def examples(self) -> list[Example]:
        return [turn.example for turn in self.turns]


def replay(engine: Engine, conversation: Conversation) -> Replay:
    """Score each labelled turn from what was said and done up to it, never from what came later."""
    scorer, group = Scorer(conversation.thread, engine), _group_of(conversation)
    window, turns, number = scorer.window, [], 0
    for entry in conversation.entries:
        scored, message = scorer.add(entry), entry.message
        number += message is not None
        if not (entry.labels and message and message.role == USER):
            continue
        place = f"{conversation.id}, message {number}"
        if labels := _checked(entry.labels, plain(place)):
            reading = scored.reading if scored else window.read()
            scores = {name: getattr(reading.state, name) for name in SCORES}
            example = Example(place, group, labels, scores, window.verdict_cues(), reading.strategy)
            cause = entry.labels.get("cause")
            turns.append(LabelledTurn(example, reading, message.content, cause and str(cause)))
    accept = conversation.fields.get("accept")
    if accept is not None and not (isinstance(accept, list) and all(s in STYLES for s in accept)):
        raise UserError(f"{plain(conversation.id)}: accept must list some of {', '.join(STYLES)}.")
    kind = str(conversation.fields.get("kind", "all"))
    return Replay(conversation.id, group, turns, window.style, accept, kind)


def from_verdicts(engine: Engine, verdicts: Iterable[Feedback]) -> Iterator[Example]:
    shipped = Engine()
    for number, kept in enumerate(verdicts, 1):
        mood = _mood_of(engine, kept)
        mark = MarkedTurn(str(number), number, mood, kept.verdict, kept.cues, kept.actual)
        yield _read_again(engine, shipped, f"verdict {number}", mark)


def from_marks(engine: Engine, marks: Iterable[MarkedTurn]) -> Iterator[Example]:
    shipped = Engine()
    for mark in marks:
        # The report's search takes this address.
        yield _read_again(engine, shipped, f"{mark.conversation}-{mark.turn}", mark)


def _group_of(conversation: Conversation) -> str:
    """Without a `person`, an id that reads "set:group:item" keeps related lines together."""
    if person := conversation.fields.get("person"):
        return str(person)
    name = conversation.id
    return name.rpartition(":")[0] if name.count(":") == 2 else name


def _mood_of(engine: Engine, kept: Feedback) -> StrategyMood | None:
    """A verdict names only the style. Of the moods that share it, take the strongest."""
    levels = {
        mood: kept.dimensions.get(rule.name, rule.leave)
        for mood, rule in engine.rules.by_mood.items()
        if rule.strategy.style == kept.style
    }
    return max(levels, key=levels.__getitem__, default=None)


def _read_again(engine: Engine, shipped: Engine, place: str, mark: MarkedTurn) -> Example:
    """Read a judged turn's cues under today's settings.

    Cues do not show whether a mood was being held, or was kept from starting by low confidence.
    So the mood that the person saw stands, unless the settings decide otherwise than the shipped
    ones do.
    """
    scores, fresh, held = _decide(engine, mark)
    _, shipped_fresh, shipped_held = _decide(shipped, mark)
    if (fresh, held) == (shipped_fresh, shipped_held):
        mood = mark.mood
    else:
        mood = fresh if shipped_fresh == mark.mood else held
    if mark.verdict == "right":
        is_misread = mood != mark.mood
    else:
        is_misread = (mood or "calm") != mark.actual if mark.actual else mood == mark.mood
    strategy = engine.rules.by_mood[mood].strategy if mood else NEUTRAL
    return Example(place, mark.conversation, _labels(mark), scores, mark.cues, strategy, is_misread)


def _decide(
    engine: Engine, mark: MarkedTurn
) -> tuple[dict[str, float], StrategyMood | None, StrategyMood | None]:
    """The scores, the mood that they would start, and the mood if the judged one was held."""
    cues = {kind: strength for kind, strength in mark.cues.items() if kind in EXTRACTOR_OF}
    groups = {kind_of(name): name for name in mark.cues if name in PHRASE_GROUPS}
    discount(cues, groups, {}, engine.phrase_trust)
    scores = engine.scorer([], cues)
    levels = [*scores, distress(cues)]
    fresh, held = (
        rule.strategy.mood if (rule := engine.rules.choose(levels, 1.0, before)) else None
        for before in (None, engine.rules.by_mood.get(mark.mood))
    )
    return dict(zip(Scores._fields, scores, strict=True)), fresh, held


def _labels(mark: MarkedTurn) -> dict[str, float]:
    """What a verdict says of each dimension. "Not calm" alone says nothing of any."""
    true = (mark.mood or "calm") if mark.verdict == "right" else mark.actual
    if true == "calm" or true in DIMENSION_OF_MOOD:
        return {name: float(mood == true) for mood, name in DIMENSION_OF_MOOD.items()}
    # Distress is no dimension, and rules none out.
    if mark.verdict == "wrong" and mark.mood in DIMENSION_OF_MOOD:
        return {DIMENSION_OF_MOOD[mark.mood]: 0.0}
    return {}


def _checked(labels: Mapping[str, Any], where: str) -> dict[str, float]:
    known = {}
    for name, value in labels.items():
        if value is None or name not in (*SCORES, ANGER):
            continue
        number = isinstance(value, int | float)
        if name in YES_OR_NO and not (number and value in (0, 1)):
            raise UserError(f"{where}: the label {name} must be 0 or 1.")
        if not (number and -1 <= value <= 2):
            raise UserError(f"{where}: the label {name} must be a number in its range.")
        known[name] = float(value)
    return known

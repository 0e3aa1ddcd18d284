"""Readings beside the truth about them, from labelled conversations or from verdicts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import click

from sentiment_cli.terminal import plain
from sentiment_cli.transcripts import Conversation
from sentiment_engine import DIMENSION_OF_MOOD, STYLES, Engine, Scores, Style
from sentiment_streams.records import Feedback

MOOD_DIMENSIONS: tuple[str, ...] = tuple(DIMENSION_OF_MOOD.values())
_ANGER = "frustration_level"


@dataclass(frozen=True, slots=True)
class Example:
    group: str
    """Examples of one conversation or thread stay on one side of a cross-validation."""
    labels: Mapping[str, float]
    scores: Mapping[str, float]
    cues: Mapping[str, float]
    style: Style

    @property
    def angry(self) -> bool:
        return self.labels.get(_ANGER) == 2


@dataclass(frozen=True, slots=True)
class Replay:
    """What the engine made of one labelled conversation."""

    examples: list[Example]
    style: Style
    accept: list[str] | None
    """For a scenario, the styles that it may end in."""
    kind: str


def replay(engine: Engine, conversation: Conversation) -> Replay:
    """Score each labelled turn from the messages up to it, never from later ones."""
    window = engine.window()
    examples = []
    # An id reads "set:group:item" where several lines belong together.
    group = (
        conversation.id.rpartition(":")[0] if conversation.id.count(":") == 2 else conversation.id
    )
    turns = zip(conversation.messages, conversation.labels, strict=True)
    for number, (message, labels) in enumerate(turns, 1):
        reading = window.push(message)
        if labels and message.role == "user":
            known = _checked(labels, f"{plain(conversation.id)}, message {number}")
            scores = {name: getattr(reading.state, name) for name in Scores._fields}
            examples.append(Example(group, known, scores, window.cues(), reading.strategy.style))
    accept = conversation.fields.get("accept")
    if accept is not None and not (isinstance(accept, list) and all(s in STYLES for s in accept)):
        raise click.ClickException(
            f"{plain(conversation.id)}: accept must list some of {', '.join(STYLES)}."
        )
    return Replay(examples, window.style, accept, str(conversation.fields.get("kind", "all")))


def from_verdicts(engine: Engine, verdicts: Iterable[Feedback]) -> Iterator[Example]:
    """A verdict speaks of the mood that was acted on, and of the one named in its place."""
    for number, verdict in enumerate(verdicts):
        causes = [
            name
            for name, rule in engine.rules.by_dimension.items()
            if rule.strategy.style == verdict.style
        ]
        acted_on = max(causes, key=lambda name: verdict.dimensions.get(name, 0), default=None)
        if verdict.verdict == "right" or verdict.actual:
            named = verdict.actual if verdict.verdict == "wrong" else None
            true = DIMENSION_OF_MOOD.get(named) if named else acted_on
            labels: dict[str, float] = {name: float(name == true) for name in MOOD_DIMENSIONS}
        elif acted_on:
            labels = {acted_on: 0.0}
        else:
            continue  # "Not neutral" does not say what it was.
        yield Example(str(number), labels, verdict.dimensions, verdict.cues, verdict.style)


def _checked(labels: Mapping[str, Any], where: str) -> dict[str, float]:
    known = {}
    for name, value in labels.items():
        if value is None or name not in (*Scores._fields, _ANGER):
            continue
        number = isinstance(value, int | float)
        if name in MOOD_DIMENSIONS and not (number and value in (0, 1)):
            raise click.ClickException(f"{where}: the label {name} must be 0 or 1.")
        if not (number and -1 <= value <= 2):
            raise click.ClickException(f"{where}: the label {name} must be a number in its range.")
        known[name] = float(value)
    return known

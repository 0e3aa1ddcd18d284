"""Plays the same conversations under two sets of settings, and lists the turns that differ."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from sentiment_engine import Engine, Strategy
from sentiment_history.calibration.examples import MOOD_DIMENSIONS
from sentiment_history.calibration.mistakes import misreading
from sentiment_history.scoring import ScoredTurn, Scorer, play
from sentiment_history.transcripts import Entry, Thread

_OPENING_CHARACTERS = 200


@dataclass(slots=True)
class ChangedTurn:
    conversation: str
    turn: int
    """Which of the person's messages, from 1, as `analyze` numbers them."""
    timestamp: int | None
    text: str
    """Its opening."""
    current: Strategy
    other: Strategy


@dataclass(slots=True)
class Accuracy:
    """How many cases have labels, and how many of them each set of settings gets right."""

    labelled: int = 0
    current: int = 0
    other: int = 0

    def note(self, current_is_right: bool, other_is_right: bool) -> None:
        self.labelled += 1
        self.current += current_is_right
        self.other += other_is_right


@dataclass(slots=True)
class Backtest:
    conversations: int = 0
    turns: int = 0
    changes: list[ChangedTurn] = field(default_factory=list)
    turn_accuracy: Accuracy = field(default_factory=Accuracy)
    ending_accuracy: Accuracy = field(default_factory=Accuracy)
    """Of conversations that list, under `accept`, the styles that they may end in."""


def backtest(entries: Iterable[Entry], current: Engine, other: Engine) -> Backtest:
    result = Backtest()
    start = partial(_Pair, other=other, accuracy=result.turn_accuracy)
    for pair in play(entries, current, start):
        result.conversations += bool(pair.messages)
        result.turns += pair.messages
        for change in pair.changes:
            change.conversation = pair.thread.id  # It may have been named after its messages.
        result.changes += pair.changes
        if isinstance(accept := pair.thread.fields.get("accept"), list):
            result.ending_accuracy.note(
                pair.window.style in accept, pair.twin.window.style in accept
            )
    return result


class _Pair(Scorer):
    """One conversation under both sets of settings."""

    def __init__(self, thread: Thread, engine: Engine, other: Engine, accuracy: Accuracy) -> None:
        super().__init__(thread, engine)
        self.twin = Scorer(thread, other)
        self.changes: list[ChangedTurn] = []
        self.messages = 0
        self._accuracy = accuracy

    def add(self, entry: Entry) -> ScoredTurn | None:
        scored, twin_scored = super().add(entry), self.twin.add(entry)
        if scored and twin_scored and entry.message:
            self.messages += 1
            current, other = scored.reading.strategy, twin_scored.reading.strategy
            if current != other:
                text = entry.message.content.lstrip()[:_OPENING_CHARACTERS]
                self.changes.append(
                    ChangedTurn("", self.messages, entry.timestamp, text, current, other)
                )
            if labels := _mood_labels(entry):
                self._accuracy.note(not misreading(current, labels), not misreading(other, labels))
        return scored


def _mood_labels(entry: Entry) -> dict[str, float]:
    labels = entry.labels or {}
    return {name: labels[name] for name in MOOD_DIMENSIONS if labels.get(name) in (0, 1)}

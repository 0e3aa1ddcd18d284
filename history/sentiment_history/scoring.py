"""Runs entries through the engine, and says which of them are friction."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple, TypeVar, get_args

from sentiment_engine import SETBACK_FROM, Action, Engine, Message, Reading
from sentiment_engine.message import ASSISTANT, USER
from sentiment_history.transcripts import Entry, Thread, by_section

Friction = Literal["frustrated", "correction", "refusal", "interrupt"]
FRICTIONS: tuple[Friction, ...] = get_args(Friction)


class ScoredTurn(NamedTuple):
    """A message or an action of the person's, and the reading just after it."""

    entry: Entry
    reading: Reading
    friction: tuple[Friction, ...]
    starts_turn: bool
    """False for words that follow a refusal or an interrupt, and make one turn with it."""
    is_setback: bool = False
    """Of an action and the words after it, the later one has the last word on their turn."""


class Scorer:
    """One conversation in a window of its own. Extend `add` to keep more than the counts."""

    def __init__(self, thread: Thread, engine: Engine) -> None:
        self.thread, self.window = thread, engine.window()
        self.turns = 0
        self.friction: Counter[Friction] = Counter()
        self.friction_total = 0
        """The turns with any friction."""
        self._frustrated_from = engine.thresholds["frustration"]["enter"]
        self._has_just_stopped = False

    def add(self, entry: Entry) -> ScoredTurn | None:
        message = entry.message
        if message and message.role == USER:
            return self._hear(entry, message)
        if entry.action:
            return self._act(entry, entry.action)
        if message:
            self.window.note(message)
        elif not entry.tool:
            self.window.reset()
        if not message or (message.role == ASSISTANT and message.content.strip()):
            self._has_just_stopped = False
        return None

    def _act(self, entry: Entry, action: Action) -> ScoredTurn | None:
        reading = self.window.act(action, entry.timestamp)
        if action == "tool_failure":
            return None
        self._has_just_stopped = True
        return self._count(ScoredTurn(entry, reading, (action,), True, self._is_setback(reading)))

    def _hear(self, entry: Entry, message: Message) -> ScoredTurn | None:
        reading = self.window.push(message)
        if self.window.last_turn in ("machine", "duplicate"):
            return None
        friction: tuple[Friction, ...] = ()
        # A strategy rides out a turn that says little. Such a turn is no new friction.
        is_over = reading.state.frustration >= self._frustrated_from
        if is_over and reading.strategy.mood == "frustrated":
            friction = ("frustrated",)
        if self.window.last_was_correction:
            friction += ("correction",)
        scored = ScoredTurn(
            entry, reading, friction, not self._has_just_stopped, self._is_setback(reading)
        )
        self._has_just_stopped = False
        return self._count(scored)

    def _is_setback(self, reading: Reading) -> bool:
        """A conversation's opening message has no earlier work to complain of."""
        return bool(self.turns) and reading.state.setback >= SETBACK_FROM

    def _count(self, scored: ScoredTurn) -> ScoredTurn:
        self.turns += scored.starts_turn
        if scored.friction:
            self.friction.update(scored.friction)
            self.friction_total += scored.starts_turn
        return scored


P = TypeVar("P", bound=Scorer)


def play(
    entries: Iterable[Entry], engine: Engine, start: Callable[[Thread, Engine], P]
) -> Iterator[P]:
    """Yield each conversation at its end."""
    for section in by_section(entries):
        scorers: dict[Thread, P] = {}
        for entry in section:
            if entry.thread not in scorers:
                scorers[entry.thread] = start(entry.thread, engine)
            scorers[entry.thread].add(entry)
        # Replies that came before anyone spoke are no conversation beside real ones.
        yield from [each for each in scorers.values() if each.turns] or scorers.values()


def scored_turns(entries: Iterable[Entry], engine: Engine) -> Iterator[ScoredTurn]:
    """Yield each message and action of the person's as it comes."""
    for section in by_section(entries):
        playback_of = cache(lambda thread: Scorer(thread, engine))
        for entry in section:
            if scored := playback_of(entry.thread).add(entry):
                yield scored

"""Runs entries through the engine, and says which of them are friction."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple, TypeVar, get_args

from sentiment_cli.transcripts import Entry, Thread, by_section
from sentiment_engine import Engine, Message, Reading
from sentiment_engine.message import USER

Friction = Literal["frustrated", "correction", "refusal", "interrupt"]
FRICTIONS: tuple[Friction, ...] = get_args(Friction)


class Beat(NamedTuple):
    """A turn or an action of the person's, and the reading just after it."""

    entry: Entry
    reading: Reading
    friction: tuple[Friction, ...]


class Playback:
    """One conversation in a window of its own. Extend `add` to keep more than the counts."""

    def __init__(self, thread: Thread, engine: Engine) -> None:
        self.thread, self.window = thread, engine.window()
        self.turns = 0
        self.friction: Counter[Friction] = Counter()
        self.friction_total = 0
        """A turn counts once, whatever its kinds, and so does a stop with the words after it."""
        self._frustrated_from = engine.thresholds["frustration"]["enter"]
        self._has_just_stopped = False

    def add(self, entry: Entry) -> Beat | None:
        beat = None
        if entry.message and entry.message.role == USER:
            beat = self._turn(entry, entry.message)
        elif entry.message:
            self.window.note(entry.message)
        elif entry.action:
            reading = self.window.act(entry.action, entry.timestamp)
            if entry.action != "tool_failure":
                beat = Beat(entry, reading, (entry.action,))
        elif entry.is_reset:
            self.window.reset()
        if beat and beat.friction:
            self.friction.update(beat.friction)
            self.friction_total += not (entry.message and self._has_just_stopped)
        self._has_just_stopped = beat is not None and entry.message is None
        return beat

    def _turn(self, entry: Entry, message: Message) -> Beat | None:
        reading = self.window.push(message)
        if self.window.last_turn in ("machine", "duplicate"):
            return None
        self.turns += 1
        friction: tuple[Friction, ...] = ()
        # A strategy rides out a turn that says little. Such a turn is no new friction.
        is_over = reading.state.frustration >= self._frustrated_from
        if is_over and reading.strategy.mood == "frustrated":
            friction = ("frustrated",)
        if self.window.last_was_correction:
            friction += ("correction",)
        return Beat(entry, reading, friction)


P = TypeVar("P", bound=Playback)


def play(
    entries: Iterable[Entry], engine: Engine, start: Callable[[Thread, Engine], P]
) -> Iterator[P]:
    """Yield each conversation at its end."""
    for section in by_section(entries):
        playbacks: dict[Thread, P] = {}
        for _ in _beats(section, engine, start, playbacks):
            pass
        # Replies that came before anyone spoke are no conversation beside real ones.
        yield from [each for each in playbacks.values() if each.turns] or playbacks.values()


def beats(entries: Iterable[Entry], engine: Engine) -> Iterator[Beat]:
    """Yield each turn and action of the person's as it comes."""
    for section in by_section(entries):
        yield from _beats(section, engine, Playback, {})


def _beats(
    section: Iterable[Entry],
    engine: Engine,
    start: Callable[[Thread, Engine], P],
    playbacks: dict[Thread, P],
) -> Iterator[Beat]:
    for entry in section:
        if (playback := playbacks.get(entry.thread)) is None:
            playback = playbacks[entry.thread] = start(entry.thread, engine)
        if beat := playback.add(entry):
            yield beat

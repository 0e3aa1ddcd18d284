"""Runs a transcript's entries through the engine, and says which turns are setbacks or alerts."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple, TypeVar

from sentiment_engine import SETBACK_FROM, Action, Engine, Message, Reading
from sentiment_engine.message import ASSISTANT, USER
from sentiment_history.transcripts import Entry, Thread, by_message_list
from sentiment_streams.sessions.alerts import Episode, check_alerts


class RaisedAlert(NamedTuple):
    """An alert that a running service would have raised."""

    turn: int
    """The number of the person's turn that raised it, or whose reply did."""
    reason: str


class ScoredTurn(NamedTuple):
    """A message or an action of the person's, and the reading just after it."""

    entry: Entry
    reading: Reading
    starts_turn: bool
    """False for words that follow a refusal or an interrupt, and make one turn with it."""
    is_setback: bool
    """Where an action and words make one turn, the later of them decides for the turn."""
    alerts: tuple[str, ...] = ()
    """The reasons raised by this turn, or by the reply before it."""


class Scorer:
    """One conversation in a window of its own. Extend `add` to keep more than the count."""

    def __init__(self, thread: Thread, engine: Engine) -> None:
        self.thread, self.window = thread, engine.window()
        self.turns = 0
        self.alerts: list[RaisedAlert] = []
        self._episode: Episode | None = None
        self._alerts_given = 0
        self._has_just_stopped = False

    def add(self, entry: Entry) -> ScoredTurn | None:
        message = entry.message
        if message and message.role == USER:
            return self._push(entry, message)
        if entry.action:
            return self._act(entry, entry.action)
        if message:
            self.window.note(message)
            if self.window.reply_failed:
                self._check_alerts(self.window.read())
        elif not entry.tool:
            self.window.reset()
            self._episode = None
        if not message or (message.role == ASSISTANT and message.content.strip()):
            self._has_just_stopped = False
        return None

    def _act(self, entry: Entry, action: Action) -> ScoredTurn | None:
        reading = self.window.act(action, entry.timestamp)
        if action == "tool_failure":
            return None
        self._has_just_stopped = True
        return self._scored(entry, reading, starts_turn=True)

    def _push(self, entry: Entry, message: Message) -> ScoredTurn | None:
        reading = self.window.push(message)
        if self.window.last_turn in ("machine", "duplicate"):
            return None
        starts_turn, self._has_just_stopped = not self._has_just_stopped, False
        return self._scored(entry, reading, starts_turn)

    def _scored(self, entry: Entry, reading: Reading, starts_turn: bool) -> ScoredTurn:
        # A transcript shows more than a window can. Its opening message follows no work, and a
        # message that is sent again after the host's own error says nothing of the assistant.
        follows_work = self.turns > 0 and not entry.after_error
        self.turns += starts_turn
        is_setback = follows_work and reading.state.setback >= SETBACK_FROM
        if not entry.message:
            return ScoredTurn(entry, reading, starts_turn, is_setback)
        self._check_alerts(reading)
        new, self._alerts_given = self.alerts[self._alerts_given :], len(self.alerts)
        return ScoredTurn(entry, reading, starts_turn, is_setback, tuple(a.reason for a in new))

    def _check_alerts(self, reading: Reading) -> None:
        self._episode, reasons = check_alerts(self._episode, self.window, reading)
        self.alerts += [RaisedAlert(self.turns, reason) for reason in reasons]


P = TypeVar("P", bound=Scorer)


def play(
    entries: Iterable[Entry], engine: Engine, start: Callable[[Thread, Engine], P]
) -> Iterator[P]:
    """Yield each conversation at its end."""
    for message_list in by_message_list(entries):
        scorers: dict[Thread, P] = {}
        for entry in message_list:
            if entry.thread not in scorers:
                scorers[entry.thread] = start(entry.thread, engine)
            scorers[entry.thread].add(entry)
        # Drop threads that hold only replies, unless there is nothing else.
        yield from [each for each in scorers.values() if each.turns] or scorers.values()


def scored_turns(entries: Iterable[Entry], engine: Engine) -> Iterator[ScoredTurn]:
    """Yield each message and action of the person's as it comes."""
    for message_list in by_message_list(entries):
        scorer_of = cache(lambda thread: Scorer(thread, engine))
        for entry in message_list:
            if scored := scorer_of(entry.thread).add(entry):
                yield scored

"""What `analyze` keeps of a conversation: a few figures and, for a lone one, each turn."""

from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from sentiment_engine import DIMENSIONS, Cause, Engine, Message, State, Style, reasons
from sentiment_history.scoring import ScoredTurn, Scorer
from sentiment_history.transcripts import Entry, Thread

_OPENING_CHARACTERS = 200
_UNREAD = {"paste": ["only a paste"], "unreadable": ["in a language that cannot be read"]}
_scores_of = attrgetter(*DIMENSIONS)


class ReadTurn(NamedTuple):
    """One of the person's messages, and the reading just after it."""

    opening: str
    timestamp: int | None
    timezone: str | None
    style: Style
    scores: tuple[float, ...]
    """In the order of `DIMENSIONS`."""
    reasons: list[str]
    setback: State | None = None
    """The whole state, if the turn is a setback."""
    alerts: tuple[str, ...] = ()
    """The reasons raised by this turn, or by the reply to it."""


@dataclass
class FirstThread:
    """Only a lone conversation is shown turn by turn, so only the first keeps its turns."""

    keeps_turns: bool
    thread: Thread | None = None

    def claims(self, thread: Thread) -> bool:
        self.thread = self.thread or thread
        return self.keeps_turns and self.thread is thread


class ConversationSummary(Scorer):
    def __init__(self, thread: Thread, engine: Engine, first: FirstThread) -> None:
        super().__init__(thread, engine)
        self.read_turns: list[ReadTurn] = []
        self.setbacks: dict[int, Cause] = {}
        """The cause of each, by the number of its turn."""
        self.peak_frustration = 0.0
        self.started_ms: int | None = None
        self._engine, self._first = engine, first

    def add(self, entry: Entry) -> ScoredTurn | None:
        known = len(self.alerts)
        scored = super().add(entry)
        if scored:
            self.started_ms = self.started_ms or entry.timestamp
            self.setbacks.pop(self.turns, None)
            if scored.is_setback:
                self.setbacks[self.turns] = scored.reading.state.cause or "other"
        if scored and entry.message:
            self.peak_frustration = max(self.peak_frustration, scored.reading.state.frustration)
            if self._first.claims(self.thread):
                self.read_turns.append(self._read_turn(entry.message, scored))
        if self.read_turns and (raised := [alert.reason for alert in self.alerts[known:]]):
            last = self.read_turns[-1]
            self.read_turns[-1] = last._replace(alerts=(*last.alerts, *raised))
        return scored

    def _read_turn(self, message: Message, scored: ScoredTurn) -> ReadTurn:
        reading = scored.reading
        return ReadTurn(
            message.content.lstrip()[:_OPENING_CHARACTERS],
            message.timestamp,
            message.timezone,
            reading.strategy.style,
            _scores_of(reading.state),
            _UNREAD.get(self.window.last_turn) or reasons(reading.state, self._engine),
            reading.state if scored.is_setback else None,
        )

"""Runs streamed turns through the engine, keeping only what a view will show."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from sentiment_cli.transcripts import Entry, Thread, by_section
from sentiment_engine import DIMENSIONS, Engine, Message, Reading, Style, Window, reasons
from sentiment_engine.message import USER

_OPENING_CHARACTERS = 200
_UNREAD = {"paste": ["only a paste"], "unreadable": ["in a language that cannot be read"]}
_scores_of = attrgetter(*DIMENSIONS)


class Moment(NamedTuple):
    """One of the person's messages, and the reading just after it."""

    opening: str
    timestamp: int | None
    timezone: str | None
    style: Style
    scores: tuple[float, ...]
    """In the order of `DIMENSIONS`."""
    reasons: list[str]


@dataclass(slots=True)
class Analysis:
    thread: Thread
    window: Window
    moments: list[Moment] | None
    styles: Counter[Style] = field(default_factory=Counter)
    """How many of the person's messages called for each style."""
    peak_frustration: float = 0.0

    def add(self, message: Message) -> None:
        reading = self.window.push(message)
        if message.role != USER or self.window.last_turn == "machine":
            return
        self.styles[reading.strategy.style] += 1
        self.peak_frustration = max(self.peak_frustration, reading.state.frustration)
        if self.moments is not None:
            self.moments.append(self._moment(message, reading))

    def _moment(self, message: Message, reading: Reading) -> Moment:
        return Moment(
            message.content.lstrip()[:_OPENING_CHARACTERS],
            message.timestamp,
            message.timezone,
            reading.strategy.style,
            _scores_of(reading.state),
            _UNREAD.get(self.window.last_turn) or reasons(reading.state),
        )


def analyse(turns: Iterable[Entry], engine: Engine, detailed: bool) -> Iterator[Analysis]:
    """Yield each conversation at its end. Only a lone one is shown in detail, so only the first
    keeps its moments."""
    for section in by_section(turns):
        analyses: dict[Thread, Analysis] = {}
        for turn in section:
            if (analysis := analyses.get(turn.thread)) is None:
                analysis = Analysis(turn.thread, engine.window(), None)
                analyses[turn.thread] = analysis
            if turn.message is None:
                analysis.window.reset()
                continue
            if detailed and turn.message.role == USER:
                analysis.moments, detailed = [], False
            analysis.add(turn.message)
        # Replies that came before anyone spoke are no conversation beside real ones.
        finished = deque([each for each in analyses.values() if each.styles] or analyses.values())
        analyses.clear()
        while finished:
            yield finished.popleft()

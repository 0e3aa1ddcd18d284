"""Keeps, as a conversation is played, each turn of the person's and what led to it."""

from collections import deque

from sentiment_engine import DIMENSION_OF_MOOD, Engine, Reading, StrategyMood, reasons
from sentiment_engine.lexicon.cues import CAUSES, CORRECTING, Cues
from sentiment_engine.message import ASSISTANT
from sentiment_history.report import excerpts
from sentiment_history.report.dialogues import Exchange, Span, Words
from sentiment_history.report.uncertain_turns import doubt
from sentiment_history.scoring import FRICTIONS, ScoredTurn, Scorer
from sentiment_history.transcripts import Entry, Thread, ToolCall

_TOOLS_KEPT = 2
_REASONS_KEPT = 4
_ONE_THOUGHT_CHARACTERS = 160
_TELLING_WEIGHT = 0.6
_NOTABLE_DOUBT = 0.6
_PROPOSALS = frozenset(("exitplanmode", "askuserquestion", "createplan", "askuser", "updateplan"))
"""Tools that ask for the person's view, in lower case and without underscores."""


class Recording(Scorer):
    def __init__(self, thread: Thread, engine: Engine) -> None:
        super().__init__(thread, engine)
        self.exchanges: list[Exchange] = []
        self._engine = engine
        self._said = ""
        self._ran: deque[ToolCall] = deque(maxlen=_TOOLS_KEPT)
        self._awaiting_answer: Exchange | None = None

    def add(self, entry: Entry) -> ScoredTurn | None:
        scored = super().add(entry)
        if scored:
            self._note_turn(scored)
        elif entry.tool:
            self._ran.append(entry.tool)
        elif entry.message and entry.message.role == ASSISTANT:
            self._note_reply(entry.message.content)
        elif entry.is_reset:
            self._said, self._awaiting_answer = "", None
            self._ran.clear()
        return scored

    def _note_reply(self, text: str) -> None:
        if not text.strip():
            return
        self._said = text
        self._ran.clear()
        # Only the first part of an answer counts: later ones apologise for its own finds.
        if self._awaiting_answer and "after_apology" in self.window.reply_cues():
            self._awaiting_answer.conceded = True
            self._awaiting_answer.words.answer = excerpts.opening(text)
        self._awaiting_answer = None

    def _note_turn(self, scored: ScoredTurn) -> None:
        message = scored.entry.message
        exchange = self._new_exchange(scored.entry) if scored.starts_turn else self.exchanges[-1]
        kinds = {*exchange.friction, *scored.friction}
        exchange.friction = tuple(kind for kind in FRICTIONS if kind in kinds)
        self._awaiting_answer = exchange
        if message:
            exchange.origin = message.id or exchange.origin
            self._read(exchange, message.content, scored.reading)

    def _new_exchange(self, entry: Entry) -> Exchange:
        words = Words(said=excerpts.of_reply(self._said), ran=tuple(map(self._line, self._ran)))
        origin = self.exchanges[-1].origin if self.exchanges else None
        exchange = Exchange(words, entry.timestamp, entry.model, origin)
        if entry.action == "interrupt" and not (self._said or self._ran):
            exchange.stopped = "nothing"
        elif entry.action:
            tool = self._ran[-1].name.lower().replace("_", "") if self._ran else None
            exchange.stopped = "proposal" if tool in _PROPOSALS else "work"
        self._said = ""
        self._ran.clear()
        self.exchanges.append(exchange)
        return exchange

    def _line(self, call: ToolCall) -> str:
        project = self.thread.project
        summary = call.summary.replace(f"{project}/", "") if project else call.summary
        return f"{call.name}: {summary}" if summary else call.name

    def _read(self, exchange: Exchange, text: str, reading: Reading) -> None:
        state, mood, own_cues = reading.state, reading.strategy.mood, self.window.last_cues()
        exchange.frustration, exchange.mood = state.frustration, mood
        if self.window.last_turn == "read":
            exchange.cues = self.window.cues()
            exchange.doubt = doubt(state, self._engine.thresholds)

        # Finding the words costs more than the reading did, so plain turns go without.
        is_notable = bool(exchange.friction) or exchange.doubt >= _NOTABLE_DOUBT
        frustrating = self._telling(own_cues, "frustrated")
        kinds = frustrating | self._telling(own_cues, mood)
        marks = self._engine.marks(text) if is_notable and kinds else []
        spans = (Span(mark.start, mark.end, mark.kind) for mark in marks if mark.kind in kinds)
        exchange.words.text, exchange.words.spans = excerpts.of_person(text, spans)
        if is_notable or mood:
            exchange.reasons = tuple(reasons(state)[:_REASONS_KEPT])

        # Frustration and its cause can both be left over from an earlier turn.
        vents = "frustrated" in exchange.friction and bool(frustrating)
        exchange.is_pointed = vents or _leads_with_correction(text, own_cues)
        if exchange.is_pointed and state.cause:
            is_own = not own_cues.keys().isdisjoint(CAUSES.get(state.cause, ()))
            exchange.cause = state.cause if is_own else "other"

    def _telling(self, cues: Cues, mood: StrategyMood | None) -> set[str]:
        """The cues that weigh enough for a mood to be shown. `_wording` ones are everyday words."""
        if mood is None or mood not in DIMENSION_OF_MOOD:
            return set()
        weights = self._engine.weights[DIMENSION_OF_MOOD[mood]]
        heavy = (kind for kind in cues if weights.get(kind, 0) >= _TELLING_WEIGHT)
        return {kind for kind in heavy if not kind.endswith("_wording")}


def _leads_with_correction(text: str, cues: Cues) -> bool:
    """The engine gives a cue its full strength only among a message's opening words."""
    is_short = len(text) <= _ONE_THOUGHT_CHARACTERS
    return any(is_short or cues[kind] >= 1 for kind in CORRECTING.intersection(cues))

"""Scores transcripts, and keeps each turn of the person's with the reply that led to it."""

from collections import deque
from collections.abc import Iterable
from functools import partial

import msgspec

from sentiment_engine import DIMENSION_OF_MOOD, Engine, Reading, reasons, setback_reasons
from sentiment_engine.message import ASSISTANT
from sentiment_history.report import excerpts
from sentiment_history.report.chats import Chat, Span, Turn, Words, setback_kinds
from sentiment_history.report.masking import mask, mask_line
from sentiment_history.report.prose import own_prose
from sentiment_history.report.uncertain_turns import uncertainty
from sentiment_history.scoring import ScoredTurn, Scorer, play
from sentiment_history.transcripts import Entry, Thread, ToolCall

_TOOLS_KEPT = 2
_REASONS_KEPT = 4
_TITLE_CHARACTERS = 120
_LEAST_WEIGHT_TO_HIGHLIGHT = 0.6
_NOTABLE_UNCERTAINTY = 0.6


def record_chats(entries: Iterable[Entry], engine: Engine, label: str | None = None) -> list[Chat]:
    """Each turn also keeps its value of `label`."""
    recorders = play(entries, engine, partial(_Recorder, label=label))
    return [recorder.finish() for recorder in recorders if recorder.chat.turns]


class _Recorder(Scorer):
    def __init__(self, thread: Thread, engine: Engine, label: str | None) -> None:
        super().__init__(thread, engine)
        self.chat = Chat()
        self._engine = engine
        self._label_name = label
        self._label: str | None = None
        self._reply = ""
        self._ran: deque[ToolCall] = deque(maxlen=_TOOLS_KEPT)
        self._previous: Turn | None = None
        self._last_message: Turn | None = None
        self._opening_length = 0

    def add(self, entry: Entry) -> ScoredTurn | None:
        if entry.labels and (value := entry.labels.get(self._label_name or "")) is not None:
            self._label = str(value)
        if entry.answers_other_prompt:
            self._last_message = None
        scored = super().add(entry)
        if scored:
            self._note_turn(scored)
        elif entry.tool:
            self._ran.append(entry.tool)
        elif entry.message and entry.message.role == ASSISTANT:
            self._note_reply(entry.message.content)
        elif entry.is_reset:
            self._reply, self._previous, self._last_message = "", None, None
            self._ran.clear()
        return scored

    def finish(self) -> Chat:
        thread, chat = self.thread, self.chat
        chat.id, chat.file, chat.host = thread.id, thread.file, thread.host
        chat.folder, chat.is_owners = thread.project, thread.is_owner
        if not (thread.own_session_id or thread.message_list.own_id):
            chat.opening_length = self._opening_length
        chat.title = mask_line(thread.title)[:_TITLE_CHARACTERS]
        chat.last_reply = excerpts.of_reply(mask(self._reply))
        chat.backfill(thread.model, self._label)
        for turn in chat.turns:
            turn.message_id = turn.message_id or thread.id
        return chat

    def _note_reply(self, text: str) -> None:
        if not text.strip():
            return
        # Only the first part of an answer counts: later parts apologise for their own slips.
        turn = None if self._reply else self._previous
        if turn and turn.is_setback and "after_apology" in self.window.reply_cues():
            turn.conceded, turn.words.answer = True, excerpts.opening(mask(text))
        self._reply = text
        self._ran.clear()

    def _note_turn(self, scored: ScoredTurn) -> None:
        entry, state = scored.entry, scored.reading.state
        turn = self._new_turn(entry) if scored.starts_turn else self.chat.turns[-1]
        turn.setback, turn.frustration = state.setback, state.frustration
        turn.kinds, turn.cause = (), None
        if scored.is_setback:
            is_frustrated = state.frustration >= self._engine.thresholds["frustration"]["enter"]
            turn.kinds, turn.cause = setback_kinds(is_frustrated, turn.action), state.cause
        self._previous = turn
        if entry.message:
            self._opening_length = self._opening_length or len(entry.message.content)
            turn.message_id = entry.message.id or turn.message_id
            self._note_words(turn, mask(entry.message.content), scored.reading)
            self._last_message = turn

    def _new_turn(self, entry: Entry) -> Turn:
        turns, previous = self.chat.turns, self._previous
        turn = Turn(self.chat, len(turns) + 1, Words(), entry.timestamp, entry.model, self._label)
        turn.action, turn.message_id = entry.action, turns[-1].message_id if turns else None
        if previous and not (self._reply or self._ran):
            # The person wrote twice, so both turns respond to the same reply.
            turn.follows_own_turn, turn.request = True, previous.request
            turn.words.said, turn.words.ran = previous.words.said, previous.words.ran
            if not (turn.words.said or turn.words.ran):
                turn.request = self._last_message
        else:
            turn.request = self._last_message
            turn.words.said = excerpts.of_reply(mask(self._reply))
            turn.words.ran = tuple(map(self._describe, self._ran))
        self._reply = ""
        self._ran.clear()
        turns.append(turn)
        return turn

    def _describe(self, call: ToolCall) -> str:
        project = self.thread.project
        summary = call.summary.replace(f"{project}/", "") if project else call.summary
        return f"{call.name}: {mask_line(summary)}" if summary else call.name

    def _note_words(self, turn: Turn, text: str, reading: Reading) -> None:
        state = reading.state
        turn.mood = reading.strategy.mood
        if self.window.last_turn == "read":
            turn.cues_json = msgspec.json.encode(self.window.verdict_cues()).decode()
            turn.uncertainty = uncertainty(state, self._engine.thresholds)
        spans: list[Span] = []
        # Locating the cues costs more than the reading did, so plain turns go without.
        if turn.is_setback or turn.mood or turn.uncertainty >= _NOTABLE_UNCERTAINTY:
            why = setback_reasons(state)[: _REASONS_KEPT // 2] if turn.is_setback else []
            why += reasons(state, self._engine)
            turn.reasons = tuple(dict.fromkeys(why))[:_REASONS_KEPT]
            if kinds := self._cues_to_highlight(turn):
                marks = self._engine.marks(text)
                spans = [Span(m.start, m.end, m.kind) for m in marks if m.kind in kinds]
        turn.words.text, turn.words.spans = excerpts.of_message(text, spans)
        turn.words.prose, _ = excerpts.of_message(own_prose(text))

    def _cues_to_highlight(self, turn: Turn) -> set[str]:
        """Those that weigh much in the turn's scores. A `_wording` cue is on everyday words."""
        scores = ["frustration", "setback"] if turn.is_setback else ["frustration"]
        if turn.mood in DIMENSION_OF_MOOD:
            scores.append(DIMENSION_OF_MOOD[turn.mood])
        weights = [self._engine.weights[score] for score in scores]
        return {
            kind
            for kind in self.window.last_cues()
            if not kind.endswith("_wording")
            and any(each.get(kind, 0) >= _LEAST_WEIGHT_TO_HIGHLIGHT for each in weights)
        }

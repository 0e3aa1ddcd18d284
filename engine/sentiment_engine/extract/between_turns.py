"""What happens between two of the person's messages: the assistant's reply, and actions.

Its cues wait for the next message and join that message's own. Those of actions, which make up
the `actions` extractor, are weak, and count for more if that message is curt.
"""

from dataclasses import dataclass, field
from typing import Any

from sentiment_engine.lexicon.cues import COURTEOUS, GLAD, HEATED, Cues
from sentiment_engine.lexicon.detection import Languages
from sentiment_engine.reading import Action
from sentiment_engine.score.setback import NOT_UNDERSTOOD
from sentiment_engine.text.tokens import tokenize

_CUE_OF_ACTION: dict[Action, str] = {
    "interrupt": "interrupted",
    "refusal": "refused_tool",
    "tool_failure": "tools_failing",
}
BY_THE_PERSON = frozenset(["interrupted", "refused_tool"])
_PLAIN_NO = frozenset(["contradiction", "negative_wording", "denial"])
_REPEATED = 0.5
_STRONGEST = 1.5
_ACTIONS_LAST_MS = 30 * 60 * 1000
"""Actions are forgotten after this long, since a later message is no reaction to them."""
_CURT_WORDS = 8
_REPLY_ENDS = 110
"""Characters read from each end of a reply, where apologies and claims of a fix stand."""


def cue_of(action: Action) -> str:
    if not isinstance(action, str) or action not in _CUE_OF_ACTION:
        raise ValueError(f"action must be one of: {', '.join(_CUE_OF_ACTION)}")
    return _CUE_OF_ACTION[action]


@dataclass(slots=True)
class BetweenTurns:
    replied_at_ms: int | None = None
    reply: Cues = field(default_factory=dict)
    acted_at_ms: int = 0
    actions: Cues = field(default_factory=dict)

    def note_reply(self, text: str, languages: Languages, usual: str, at_ms: int | None) -> None:
        """`usual` is the person's language."""
        is_short, language = len(text) <= 2 * _REPLY_ENDS, languages.named(usual)
        tokens = tokenize(text if is_short else f"{text[:_REPLY_ENDS]}\n{text[-_REPLY_ENDS:]}")
        # One reply can come in several parts, and the apology is in the first.
        self.reply |= language.assistant_cues(tokens)
        # A bot that does not understand the person's language says so in its own.
        own = languages.detect(set(tokens), usual) if is_short and tokens else None
        if own and own is not language and NOT_UNDERSTOOD in own.assistant_cues(tokens):
            self.reply[NOT_UNDERSTOOD] = 1.0
        self.replied_at_ms = at_ms

    def note_action(self, kind: str, at_ms: int) -> None:
        before = self.actions_at(at_ms)
        strength = min(_STRONGEST, before[kind] + _REPEATED) if kind in before else 1.0
        self.actions, self.acted_at_ms = before | {kind: strength}, at_ms

    def actions_at(self, now_ms: int) -> Cues:
        return self.actions if now_ms - self.acted_at_ms < _ACTIONS_LAST_MS else {}

    def add_to(self, cues: Cues, words_read: int, now_ms: int) -> None:
        """Add these cues to those of the message that follows them."""
        actions = self.actions_at(now_ms)
        short = 0 < words_read <= _CURT_WORDS
        if actions and short and GLAD.isdisjoint(cues) and COURTEOUS.isdisjoint(cues):
            cues["curt_after_action"] = min(_STRONGEST, sum(actions.values()))
        if "after_question" in self.reply and "contradiction" in cues and HEATED.isdisjoint(cues):
            for kind in _PLAIN_NO.intersection(cues):  # The "no" may only answer the question.
                cues[kind] /= 2
        cues |= self.reply
        cues |= actions

    def to_json(self) -> list[Any]:
        return [self.replied_at_ms, self.reply.copy(), self.acted_at_ms, self.actions.copy()]

    @classmethod
    def from_json(cls, fields: list[Any]) -> "BetweenTurns":
        replied_at_ms, reply, acted_at_ms, actions = fields
        return cls(replied_at_ms, reply.copy(), acted_at_ms, actions.copy())

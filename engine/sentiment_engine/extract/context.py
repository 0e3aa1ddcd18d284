"""Cues from a message's place in its conversation: what came before it, and how long ago."""

from dataclasses import dataclass
from typing import Any

from sentiment_engine.extract import builtin
from sentiment_engine.extract.likeness import Likeness
from sentiment_engine.extract.scan import Scan
from sentiment_engine.lexicon.cues import REFERS_BACK, Cues

_BREAK_MS = 60 * 60 * 1000
"""A silence longer than this ends a sitting."""


@dataclass(slots=True)
class Context:
    was_answered: bool = False
    """Whether the assistant has said or done anything so far."""
    sitting_since: int = 0
    likeness: Likeness | None = None
    last_reply_failed: bool = False
    """Whether the reply before the person's latest messages said that it did not understand."""

    def note_time(self, now_ms: int, silence_ms: int | None) -> None:
        """`silence_ms` is the time since the person's last message, if there was one."""
        if silence_ms is None or silence_ms > _BREAK_MS:
            self.sitting_since = now_ms

    def add_cues(self, cues: Cues, scan: Scan, is_first: bool, follows_reply: bool) -> None:
        if (is_first or not self.was_answered) and REFERS_BACK.isdisjoint(cues):
            if not self.was_answered:
                cues["unanswered"] = 1.0
            if is_first:  # Even after a bot's greeting.
                cues["opening"] = 1.0
        if "opening" not in cues:
            builtin.problem_report(cues, scan.hits, scan.words)
        self.likeness = self.likeness or Likeness(salt=scan.words)
        self.likeness.compare(cues, scan.sample, scan.error, follows_reply)

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "answered": self.was_answered,
            "sitting_since": self.sitting_since,
        }
        if self.likeness:
            fields["likeness"] = self.likeness.to_json()
        if self.last_reply_failed:
            fields["last_reply_failed"] = True
        return fields

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Context":
        likeness = Likeness(*fields["likeness"]) if "likeness" in fields else None
        failed = fields.get("last_reply_failed", False)
        return cls(fields["answered"], fields["sitting_since"], likeness, failed)

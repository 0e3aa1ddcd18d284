"""Everything that a report says, as plain data. The page and `--json` both come from here."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from datetime import tzinfo
from typing import Any

from sentiment_history.report.breakdowns import summarise
from sentiment_history.report.coverage import Coverage
from sentiment_history.report.dialogues import Dialogue, Place, Words
from sentiment_history.report.episodes import Episode, worst_first
from sentiment_history.report.groups import CorrectionGroup, find_groups
from sentiment_history.report.uncertain_turns import most_doubtful

FORMAT_VERSION = 1
_FOLDERS = re.compile(r".*[/\\](?=.)", re.DOTALL)

Document = dict[str, Any]
Quote = Callable[[Place], Document]


class Findings:
    def __init__(
        self, dialogues: Iterable[Dialogue], coverage: Coverage, zone: tzinfo | None, words: bool
    ) -> None:
        """Without `words`, the dialogues lose theirs for good once they have been ranked."""
        self.dialogues = sorted(dialogues, key=lambda each: each.started or 0, reverse=True)
        self.coverage, self.words, self.zone = coverage, words, zone
        self.episodes = worst_first(self.dialogues)
        self.groups = find_groups(self.dialogues)
        self.doubtful = most_doubtful(self.dialogues) if words else []
        if not words:
            _forget_words(self.dialogues)
            self.groups = [each for each in self.groups if each.joined_by != "nothing"]
            coverage.problems.clear()
        self.summary = summarise(self.dialogues, zone)

    @property
    def causes(self) -> list[tuple[str, int]]:
        """How many episodes each named cause had, the most frequent first."""
        causes = (each.cause for each in self.episodes)
        return Counter(cause for cause in causes if cause and cause != "other").most_common()

    def document(self, quote: Quote) -> Document:
        """`quote` gives what stands for a turn: the turn itself, or only where it is."""
        return {
            "format": "sentiment-report",
            "version": FORMAT_VERSION,
            "words": self.words,
            "coverage": asdict(self.coverage),
            "summary": asdict(self.summary) | {"causes": dict(self.causes)},
            "moments": [_moment(episode, quote) for episode in self.episodes],
            "groups": [self._group(group, quote) for group in self.groups],
            "uncertain": [quote(place) for place in self.doubtful],
            "conversations": [_conversation(dialogue) for dialogue in self.dialogues],
        }

    def _group(self, group: CorrectionGroup, quote: Quote) -> Document:
        return {
            "joined_by": group.joined_by,
            "cause": group.cause,
            "count": len(group.places),
            "conversations": group.conversations,
            "shared_words": group.shared_words if self.words else [],
            "rule": group.rule.sentence.text if self.words else None,
            "reads_as_rule": group.says_what_to_do,
            "turns": [quote(place) for place in group.places],
        }


def pointer(place: Place) -> Document:
    return {"conversation": place.dialogue.key, "turn": place.turn}


def whole_turn(place: Place) -> Document:
    exchange, words = place.exchange, place.exchange.words
    return pointer(place) | {
        "timestamp": exchange.timestamp,
        "model": exchange.model,
        "friction": exchange.friction,
        "frustration": round(exchange.frustration, 2),
        "mood": exchange.mood,
        "cause": exchange.cause,
        "reasons": exchange.reasons,
        "pointed": exchange.is_pointed,
        "conceded": exchange.conceded,
        "text": words.text,
        "marked": words.spans,
        "assistant_said": words.said,
        "assistant_ran": words.ran,
        "assistant_answered": words.answer,
    }


def _moment(episode: Episode, quote: Quote) -> Document:
    return {
        "conversation": episode.dialogue.key,
        "title": episode.dialogue.title,
        "severity": episode.severity,
        "cause": episode.cause,
        "turns_to_recover": episode.turns_to_recover,
        "asked": quote(episode.request) if episode.request else None,
        "peak": episode.peak.turn,
        "turns": [quote(Place(episode.dialogue, position)) for position in episode.positions],
    }


def _conversation(dialogue: Dialogue) -> Document:
    return {
        "key": dialogue.key,
        "title": dialogue.title,
        "file": dialogue.source,
        "host": dialogue.host,
        "project": dialogue.project,
        "started": dialogue.started,
        "turns": len(dialogue.exchanges),
        "friction": sum(bool(each.friction) for each in dialogue.exchanges),
    }


def _forget_words(dialogues: Sequence[Dialogue]) -> None:
    projects = Counter(each.project for each in dialogues if each.project)
    stand_ins: dict[str | None, str] = {
        project: f"Project {number}"
        for number, (project, _) in enumerate(projects.most_common(), 1)
    }
    for number, dialogue in enumerate(reversed(dialogues), 1):
        dialogue.key, dialogue.title, dialogue.source = str(number), f"Conversation {number}", ""
        dialogue.project = stand_ins.get(dialogue.project)
        for exchange in dialogue.exchanges:
            exchange.words, exchange.cues = Words(), None
            # A local model is often named by its path.
            exchange.model = exchange.model and _FOLDERS.sub("", exchange.model)

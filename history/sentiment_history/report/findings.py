"""Everything that a report says, as plain data. The page and `--json` both come from here."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from datetime import tzinfo
from typing import Any

from sentiment_history.adopted_rules import Rule
from sentiment_history.report.chats import Chat, Turn, Words
from sentiment_history.report.masking import mask
from sentiment_history.report.moments import Moment, count_causes, worst_moments
from sentiment_history.report.repeats import Repeat, find_repeats
from sentiment_history.report.rule_changes import RuleChange, rule_changes
from sentiment_history.report.selection import Coverage
from sentiment_history.report.summary import summarise
from sentiment_history.report.uncertain_turns import most_uncertain

FORMAT_VERSION = 2
_FOLDERS = re.compile(r".*[/\\](?=.)", re.DOTALL)

Document = dict[str, Any]
Quote = Callable[[Turn], Document]


class Findings:
    def __init__(
        self,
        chats: Sequence[Chat],
        coverage: Coverage,
        zone: tzinfo | None = None,
        rules: Iterable[Rule] = (),
        label: str | None = None,
        words: bool = True,
        anonymous: bool = False,
    ) -> None:
        """`words` says whether the chats have any. An `anonymous` report erases them from the
        chats, with titles and paths, once they have been analysed."""
        self.chats, self.coverage, self.zone = chats, coverage, zone
        self.label, self.words, self.anonymous = label, words and not anonymous, anonymous
        self.moments = worst_moments(chats)
        self.causes = count_causes(self.moments)
        self.repeats = find_repeats(chats)
        self.rules = list(rule_changes(rules, chats))
        for each in self.rules:
            text, patterns = mask(each.rule.text), list(map(mask, each.rule.patterns))
            each.rule = replace(each.rule, text=text, patterns=patterns)
        if anonymous:
            self._anonymise()
        self.uncertain = most_uncertain(chats)
        self.summary = summarise([turn for chat in chats for turn in chat.turns], zone, label)

    def document(self, quote: Quote) -> Document:
        """`quote` gives what stands for a turn: the turn itself, or only where it is."""
        return {
            "format": "sentiment-report",
            "version": FORMAT_VERSION,
            "words": self.words,
            "coverage": asdict(self.coverage),
            "summary": asdict(self.summary) | {"causes": dict(self.causes)},
            "moments": [_moment(moment, quote) for moment in self.moments],
            "groups": [_repeat(repeat, quote) for repeat in self.repeats],
            "rules": [_rule(rule, quote) for rule in self.rules],
            "uncertain": list(map(quote, self.uncertain)),
            "conversations": list(map(_conversation, self.chats)),
        }

    def _anonymise(self) -> None:
        self.coverage.problems.clear()
        for repeat in self.repeats:
            repeat.text, repeat.words = "", []
        for each in self.rules:
            each.rule = Rule(each.rule.id, f"Rule {each.rule.id}", each.rule.adopted, [])
        projects = Counter(chat.project for chat in self.chats if chat.project)
        numbered: dict[str | None, str] = {
            project: f"Project {number}"
            for number, (project, _) in enumerate(projects.most_common(), 1)
        }
        for number, chat in enumerate(reversed(self.chats), 1):
            chat.key, chat.title = str(number), f"Conversation {number}"
            chat.file, chat.last_reply, chat.project = "", "", numbered.get(chat.project)
            # A request may be from before the first turn that the report covers.
            for turn in (*chat.turns, *filter(None, (each.request for each in chat.turns))):
                turn.words, turn.cues_json = Words(), None
                if self.label in ("project", "model"):
                    turn.label = None
                # A local model is often named by its path.
                turn.model = turn.model and _FOLDERS.sub("", turn.model)


def pointer(turn: Turn) -> Document:
    return {"conversation": turn.chat.key, "turn": turn.number}


def whole_turn(turn: Turn) -> Document:
    words = turn.words
    return pointer(turn) | {
        "timestamp": turn.timestamp,
        "model": turn.model,
        "label": turn.label,
        "action": turn.action,
        "setbacks": turn.kinds,
        "setback": round(turn.setback, 2),
        "frustration": round(turn.frustration, 2),
        "mood": turn.mood,
        "cause": turn.cause,
        "reasons": turn.reasons,
        "pointed": turn.is_setback and bool(words.spans),
        "conceded": turn.conceded,
        "text": words.text,
        "marked": words.spans,
        "follows_own_turn": turn.follows_own_turn,
        "assistant_said": words.said,
        "assistant_ran": words.ran,
        "assistant_answered": words.answer,
    }


def _moment(moment: Moment, quote: Quote) -> Document:
    chat, request = moment.peak.chat, moment.turns[0].request
    # A pointer would lead nowhere if the request is from before the report's first turn.
    quote_request = whole_turn if request and request.number < chat.turns[0].number else quote
    return {
        "conversation": chat.key,
        "title": chat.title,
        "severity": moment.severity,
        "cause": moment.cause,
        "stuck": moment.is_stuck,
        "turns_to_recover": moment.turns_to_recover,
        "asked": request and quote_request(request),
        "peak": moment.peak.number,
        "turns": list(map(quote, moment.turns)),
    }


def _repeat(repeat: Repeat, quote: Quote) -> Document:
    return {
        "rule": repeat.text or None,
        "count": len(repeat.turns),
        "conversations": repeat.conversations,
        "shared_words": repeat.words,
        "turns": list(map(quote, repeat.turns)),
        # These three no longer vary, but programs that were written for version 1 read them.
        "joined_by": "wording",
        "cause": None,
        "reads_as_rule": True,
    }


def _rule(found: RuleChange, quote: Quote) -> Document:
    return asdict(found.rule) | {
        "before": asdict(found.before),
        "after": asdict(found.after),
        "change": asdict(found.change),
        "turns": list(map(quote, found.matches)),
    }


def _conversation(chat: Chat) -> Document:
    return {
        "key": chat.key,
        "title": chat.title,
        "file": chat.file,
        "host": chat.host,
        "project": chat.project,
        "started": chat.started,
        "turns": len(chat.turns),
        "setbacks": sum(turn.is_setback for turn in chat.turns),
        "last_reply": chat.last_reply,
    }

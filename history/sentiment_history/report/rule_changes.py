"""How often a person had to say each adopted rule, before and after adopting it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sentiment_history.adopted_rules import Rule, matcher
from sentiment_history.report.chats import Chat, Turn
from sentiment_history.report.projects import is_in_project
from sentiment_history.report.summary import Change, Rate, change, rate, sums_of
from sentiment_streams.intervals import Sums


@dataclass(slots=True)
class Period:
    turns: int
    conversations: int
    rate: Rate
    """Of the turns that match the rule's patterns."""


@dataclass(slots=True)
class RuleChange:
    rule: Rule
    before: Period
    after: Period
    change: Change
    matches: list[Turn]
    """Newest first."""


def rule_changes(rules: Iterable[Rule], chats: Sequence[Chat]) -> Iterator[RuleChange]:
    """A rule is left out if the report has no dated turn of its project."""
    for rule in rules:
        own = (chat for chat in chats if not rule.project or is_in_project(chat, rule.project))
        times = {turn: turn.timestamp for chat in own for turn in chat.turns if turn.timestamp}
        if not times:
            continue
        is_match = matcher(rule.patterns)
        matches = {turn: time for turn, time in times.items() if is_match(turn.words.prose)}
        before = sums_of((turn for turn, time in times.items() if time < rule.adopted), matches)
        after = sums_of((turn for turn, time in times.items() if time >= rule.adopted), matches)
        newest_first = sorted(matches, key=matches.__getitem__, reverse=True)
        yield RuleChange(rule, _period(before), _period(after), change(after, before), newest_first)


def _period(sums: Sums) -> Period:
    return Period(int(sums.turns), int(sums.conversations), rate(sums))

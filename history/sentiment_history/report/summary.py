"""Setbacks for each 100 turns: in all, over time, and by project, model, host or label."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from itertools import accumulate, pairwise
from math import inf
from typing import Literal, TypeVar

from sentiment_history.report.chats import SETBACK_KINDS, Turn
from sentiment_streams.intervals import Estimate, Sums, difference, share

SETBACKS = "setbacks"
MEASURES = (SETBACKS, *SETBACK_KINDS)
FEWEST_TURNS = 30
FEWEST_CONVERSATIONS = 3
_FEWEST_PERIODS = 3
_MOST_COMPARED = 12
"""Among very many groups, some would stand out by chance."""

Unit = Literal["day", "week", "month", "year"]
Direction = Literal["up", "down", "unclear", "too_few"]
Key = TypeVar("Key")
_LONGEST_SPAN_DAYS: dict[Unit, float] = {"day": 14, "week": 182, "month": 1500, "year": inf}


@dataclass(frozen=True, slots=True)
class Rate:
    """So many for each 100 turns, and its 95% interval."""

    count: int
    per_100: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Change:
    """One rate less another, for each 100 turns, and its 95% interval."""

    per_100: float
    low: float
    high: float
    direction: Direction


@dataclass(slots=True)
class Group:
    """Some of the turns, and the setbacks among them."""

    name: str | None
    turns: int
    conversations: int
    too_few: bool
    """Whether there is too little here to compare."""
    rates: dict[str, Rate]
    above_the_rest: tuple[str, ...] = ()
    """The measures whose interval lies wholly above that of all other turns."""
    against_the_rest: Change | None = None
    """Its setback rate less that of all other turns."""


@dataclass(slots=True)
class Trend:
    unit: Unit
    periods: list[Group]
    """Each is named by its first day. A period with no turns is left out."""
    halves: list[Group]
    """The earlier and the later half of the turns, each named by its first day."""
    direction: dict[str, Direction]
    """For each measure, how the later half compares with the earlier."""


@dataclass(slots=True)
class Summary:
    overall: Group
    trend: Trend
    undated_turns: int
    by: dict[str, list[Group]]


class _Tally:
    """How many turns each conversation has, and how many of them count under each measure."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        self._turns = Counter[object]()
        self._hits: dict[str, Counter[object]] = defaultdict(Counter)
        for turn in turns:
            self._turns[turn.chat] += 1
            if turn.kinds:
                self._hits[SETBACKS][turn.chat] += 1
                self._hits[turn.kinds[0]][turn.chat] += 1

    def sums(self, measure: str) -> Sums:
        hits = self._hits[measure]
        return Sums.of((turns, hits.get(chat, 0)) for chat, turns in self._turns.items())

    def group(self, name: str | None = None) -> Group:
        sums = {measure: self.sums(measure) for measure in MEASURES}
        rates = {measure: rate(each) for measure, each in sums.items()}
        turns, conversations = self._turns.total(), len(self._turns)
        return Group(name, turns, conversations, _is_too_few(sums[SETBACKS]), rates)


def sums_of(turns: Iterable[Turn], hits: Container[Turn]) -> Sums:
    by_chat = _split(turns, lambda turn: turn.chat).values()
    return Sums.of((len(own), sum(turn in hits for turn in own)) for own in by_chat)


def rate(sums: Sums) -> Rate:
    return Rate(int(sums.hits), *_per_100(share(sums)))


def change(later: Sums, earlier: Sums) -> Change:
    found = difference(later, earlier)
    direction: Direction = "up" if found.low > 0 else "down" if found.high < 0 else "unclear"
    if _is_too_few(later) or _is_too_few(earlier):
        direction = "too_few"
    return Change(*_per_100(found), direction)


def summarise(turns: Sequence[Turn], zone: tzinfo | None, label: str | None) -> Summary:
    facets: dict[str, Callable[[Turn], str | None]] = {
        "project": lambda turn: turn.chat.project,
        "model": lambda turn: turn.model,
        "host": lambda turn: turn.chat.host,
    }
    if label:
        facets.setdefault(label, lambda turn: turn.label)
    dated = [turn for turn in turns if turn.timestamp]
    return Summary(
        _Tally(turns).group(),
        _trend(dated, zone),
        len(turns) - len(dated),
        {name: _compare(_split(turns, value_of)) for name, value_of in facets.items()},
    )


def _per_100(estimate: Estimate) -> tuple[float, float, float]:
    value, low, high = (round(100 * each, 1) for each in estimate)
    return value, low, high


def _is_too_few(sums: Sums) -> bool:
    return sums.turns < FEWEST_TURNS or sums.conversations < FEWEST_CONVERSATIONS


def _split(turns: Iterable[Turn], key_of: Callable[[Turn], Key]) -> dict[Key, list[Turn]]:
    parts: dict[Key, list[Turn]] = defaultdict(list)
    for turn in turns:
        parts[key_of(turn)].append(turn)
    return parts


def _compare(parts: dict[str | None, list[Turn]]) -> list[Group]:
    """The largest first, since a small group's rate says little."""
    tallies = {name: _Tally(turns) for name, turns in parts.items()}
    groups = [tally.group(name) for name, tally in tallies.items()]
    groups.sort(key=lambda each: (each.name is None, -each.turns, each.name))
    for group in groups[:_MOST_COMPARED]:
        if group.too_few:
            continue
        rest = _Tally(turn for name in parts if name != group.name for turn in parts[name])
        others = rest.group()
        if not others.too_few:
            group.against_the_rest = change(tallies[group.name].sums(SETBACKS), rest.sums(SETBACKS))
            # Stricter than the interval of the difference, because many groups are tested at once.
            group.above_the_rest = tuple(
                each for each in MEASURES if group.rates[each].low > others.rates[each].high
            )
    return groups


def _trend(turns: Sequence[Turn], zone: tzinfo | None) -> Trend:
    by_day = _split(turns, lambda t: datetime.fromtimestamp((t.timestamp or 0) / 1000, zone).date())
    days = sorted(by_day)
    unit = _unit(days, len(turns))

    def tally(some_days: Iterable[date]) -> _Tally:
        return _Tally(turn for day in some_days for turn in by_day[day])

    days_in: dict[date, list[date]] = defaultdict(list)
    for day in days:
        days_in[_first_day(day, unit)].append(day)
    periods = [tally(own).group(start.isoformat()) for start, own in days_in.items()]
    if len(days) < 2:
        return Trend(unit, periods, [], dict.fromkeys(MEASURES, "too_few"))

    turns_before = [0, *accumulate(len(by_day[day]) for day in days)]
    middle = min(range(1, len(days)), key=lambda at: abs(2 * turns_before[at] - len(turns)))
    earlier, later = tally(days[:middle]), tally(days[middle:])
    return Trend(
        unit,
        periods,
        [earlier.group(days[0].isoformat()), later.group(days[middle].isoformat())],
        {each: change(later.sums(each), earlier.sums(each)).direction for each in MEASURES},
    )


def _unit(days: Collection[date], turns: int) -> Unit:
    """The finest unit whose periods are few enough to draw and, if possible, full enough."""
    span_days = (max(days, default=date.min) - min(days, default=date.min)).days
    fitting = [unit for unit, longest in _LONGEST_SPAN_DAYS.items() if span_days < longest]
    for unit, coarser in pairwise(fitting):
        periods, fewer = ({_first_day(day, each) for day in days} for each in (unit, coarser))
        if turns >= FEWEST_TURNS * len(periods) or len(fewer) < _FEWEST_PERIODS:
            return unit
    return "year"


def _first_day(day: date, unit: Unit) -> date:
    if unit == "week":
        return day - timedelta(days=day.weekday())
    if unit == "month":
        return day.replace(day=1)
    return day.replace(month=1, day=1) if unit == "year" else day

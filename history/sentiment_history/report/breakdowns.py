"""Friction for each 100 turns: in all, over time, and by project, model and host."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from itertools import pairwise
from math import inf
from typing import Literal, TypeVar

from sentiment_history.report.dialogues import Dialogue, Exchange
from sentiment_history.report.rates import Rate, rate
from sentiment_history.scoring import FRICTIONS

ANY = "friction"
MEASURES = (ANY, *FRICTIONS)
FEW_TURNS = 30
FEW_CONVERSATIONS = 3
_FEWEST_PERIODS = 3
_MOST_COMPARED = 12
"""Among very many slices, some would stand out by chance."""
_TURNS = "turns"

Unit = Literal["day", "week", "month", "year"]
_LONGEST_SPAN_DAYS: dict[Unit, float] = {"day": 14, "week": 182, "month": 1500, "year": inf}
Key = TypeVar("Key", bound=Hashable)
Tally = Counter[str]
"""Of one conversation's turns in a slice, how many there are, and how many of each measure."""


@dataclass(slots=True)
class Slice:
    """Some of the turns, and the friction in them."""

    name: str | None
    turns: int
    conversations: int
    too_few: bool
    """Whether there is too little here to compare."""
    rates: dict[str, Rate]
    above_the_rest: tuple[str, ...] = ()
    """The measures whose interval lies wholly above that of all other turns."""


@dataclass(slots=True)
class Trend:
    unit: Unit
    periods: list[Slice]
    """Each is named by its first day. A period with no turns is left out."""
    direction: dict[str, Literal["up", "down", "unclear"]]
    """For each measure, how the later half of the periods compares with the earlier."""


@dataclass(slots=True)
class Summary:
    overall: Slice
    trend: Trend
    undated_turns: int
    by: dict[str, list[Slice]]


def summarise(dialogues: Sequence[Dialogue], zone: tzinfo | None) -> Summary:
    everything = _tallies(dialogues, lambda dialogue, exchange: None)[None]
    return Summary(
        _slice(None, everything.values()),
        _trend(dialogues, zone),
        sum(not each.timestamp for dialogue in dialogues for each in dialogue.exchanges),
        {
            "project": _compared(_tallies(dialogues, lambda each, _: each.project), everything),
            "model": _compared(_tallies(dialogues, lambda _, each: each.model), everything),
            "host": _compared(_tallies(dialogues, lambda each, _: each.host), everything),
        },
    )


def _tallies(
    dialogues: Iterable[Dialogue], key_of: Callable[[Dialogue, Exchange], Key]
) -> dict[Key, dict[Dialogue, Tally]]:
    tallies: dict[Key, dict[Dialogue, Tally]] = defaultdict(lambda: defaultdict(Counter))
    for dialogue in dialogues:
        for exchange in dialogue.exchanges:
            tally = tallies[key_of(dialogue, exchange)][dialogue]
            tally[_TURNS] += 1
            if exchange.friction:
                tally.update((ANY, *exchange.friction))
    return tallies


def _slice(name: str | None, tallies: Iterable[Tally]) -> Slice:
    kept = [tally for tally in tallies if tally[_TURNS]]
    sizes = [tally[_TURNS] for tally in kept]
    rates = {measure: rate([tally[measure] for tally in kept], sizes) for measure in MEASURES}
    too_few = sum(sizes) < FEW_TURNS or len(sizes) < FEW_CONVERSATIONS
    return Slice(name, sum(sizes), len(sizes), too_few, rates)


def _higher(one: Slice, other: Slice) -> tuple[str, ...]:
    if one.too_few or other.too_few:
        return ()
    return tuple(name for name in MEASURES if one.rates[name].is_above(other.rates[name]))


def _compared(
    tallies: dict[str | None, dict[Dialogue, Tally]], everything: dict[Dialogue, Tally]
) -> list[Slice]:
    """The largest first, since a small slice's rate says little."""
    slices = [_slice(name, own.values()) for name, own in tallies.items()]
    slices.sort(key=lambda each: (each.name is None, -each.turns, each.name))
    for found in slices[:_MOST_COMPARED]:
        own = tallies[found.name]
        rest = (tally - own[each] if each in own else tally for each, tally in everything.items())
        found.above_the_rest = _higher(found, _slice(None, rest))
    return slices


def _trend(dialogues: Sequence[Dialogue], zone: tzinfo | None) -> Trend:
    def day_of(_: Dialogue, exchange: Exchange) -> date | None:
        time = exchange.timestamp
        return datetime.fromtimestamp(time / 1000, zone).date() if time else None

    days = {day: tallies for day, tallies in _tallies(dialogues, day_of).items() if day}
    unit = _unit(days, sum(tally[_TURNS] for day in days.values() for tally in day.values()))
    periods: dict[date, list[date]] = defaultdict(list)
    for day in sorted(days):
        periods[_first_day(day, unit)].append(day)

    def slice_of(name: str | None, some_days: Iterable[date]) -> Slice:
        joined: dict[Dialogue, Tally] = defaultdict(Counter)
        for day in some_days:
            for dialogue, tally in days[day].items():
                joined[dialogue].update(tally)
        return _slice(name, joined.values())

    runs, half = list(periods.values()), len(periods) // 2
    earlier = slice_of(None, (day for run in runs[:half] for day in run))
    later = slice_of(None, (day for run in runs[half:] for day in run))
    up, down = _higher(later, earlier), _higher(earlier, later)
    return Trend(
        unit,
        [slice_of(start.isoformat(), run) for start, run in periods.items()],
        {name: "up" if name in up else "down" if name in down else "unclear" for name in MEASURES},
    )


def _unit(days: Collection[date], turns: int) -> Unit:
    """The finest unit whose periods are few enough to draw and, if it can be, full enough."""
    span_days = (max(days, default=date.min) - min(days, default=date.min)).days
    fitting = [unit for unit, longest in _LONGEST_SPAN_DAYS.items() if span_days < longest]
    for unit, coarser in pairwise(fitting):
        periods, fewer = ({_first_day(day, each) for day in days} for each in (unit, coarser))
        if turns >= FEW_TURNS * len(periods) or len(fewer) < _FEWEST_PERIODS:
            return unit
    return "year"


def _first_day(day: date, unit: Unit) -> date:
    if unit == "week":
        return day - timedelta(days=day.weekday())
    if unit == "month":
        return day.replace(day=1)
    return day.replace(month=1, day=1) if unit == "year" else day

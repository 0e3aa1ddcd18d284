"""Lays out the summary's charts. Positions are in percent of a chart's width."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from math import ceil

from sentiment_history.report.summary import MEASURES, SETBACKS, Group, Trend

_SCALES = (4, 10, 20, 30, 40, 60, 80, 100)
_MOST_LABELS = 5
_LARGEST_SHOWN = 6


@dataclass(slots=True)
class Dot:
    period: Group
    x: float
    label: str
    shows_label: bool


def measures_to_show(overall: Group) -> list[str]:
    """The total, and the kinds that occur if there is more than one."""
    kinds = [kind for kind in MEASURES[1:] if overall.rates[kind].count]
    return [SETBACKS, *kinds] if len(kinds) > 1 else [SETBACKS]


def fold(groups: list[Group], measure: str) -> tuple[list[Group], list[Group]]:
    """The groups that are shown at once, which include any that stands out, and the others."""
    shown: list[Group] = []
    folded: list[Group] = []
    for rank, group in enumerate(groups):
        is_shown = rank < _LARGEST_SHOWN or measure in group.above_the_rest
        (shown if is_shown else folded).append(group)
    return shown, folded


def scale(groups: Iterable[Group], measure: str) -> int:
    """The end of the axis. A group with too little in it may run off, and not squash the rest."""
    groups = list(groups)
    solid = [each for each in groups if not each.too_few] or groups
    most = max((each.rates[measure].high for each in solid), default=0)
    return next(top for top in _SCALES if top >= most)


def dots(trend: Trend) -> list[Dot]:
    days = [date.fromisoformat(period.name or "") for period in trend.periods]
    steps = [_steps_between(days[0], day, trend) for day in days]
    slots = max(steps, default=0) + 1
    found, next_label = [], 0
    for period, day, step in zip(trend.periods, days, steps, strict=True):
        shows_label = step >= next_label
        if shows_label:
            next_label = step + ceil(slots / _MOST_LABELS)
        found.append(
            Dot(period, round(100 * (step + 0.5) / slots, 2), _label(day, trend), shows_label)
        )
    return found


def joins(all_dots: list[Dot]) -> list[tuple[Dot, Dot]]:
    """A line suggests a trend, so it joins only neighbours that have enough turns."""
    return [(a, b) for a, b in pairwise(all_dots) if not (a.period.too_few or b.period.too_few)]


def _steps_between(first: date, day: date, trend: Trend) -> int:
    years = day.year - first.year
    return {
        "day": (day - first).days,
        "week": (day - first).days // 7,
        "month": 12 * years + day.month - first.month,
        "year": years,
    }[trend.unit]


def _label(day: date, trend: Trend) -> str:
    if trend.unit in ("day", "week"):
        return f"{day.day} {day:%b}"
    return f"{day:%b %Y}" if trend.unit == "month" else str(day.year)

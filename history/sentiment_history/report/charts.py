"""Where the marks of the summary's charts go, in percent of each chart's width and height."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from math import ceil

from sentiment_history.report.breakdowns import Slice, Trend

_SCALES = (4, 10, 20, 30, 40, 60, 80, 100)
_MOST_LABELS = 5


@dataclass(slots=True)
class Dot:
    period: Slice
    x: float
    label: str
    shows_label: bool


def scale(slices: Iterable[Slice], measure: str) -> int:
    """The end of the axis. A slice with too little in it may run off, and not squash the rest."""
    slices = list(slices)
    solid = [each for each in slices if not each.too_few] or slices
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

"""Dates and ages, as `report` and `rules` take them on the command line."""

import re
from datetime import date, datetime, time, timedelta, tzinfo

import click

from sentiment_engine import Engine, to_zone

_AGE = re.compile(r"(\d{1,4}) ?(h|hours?|d|days?|w|weeks?)")
_AGE_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
_DATE = re.compile(r"\d{4}-?\d\d-?\d\d")


def zone_of(engine: Engine) -> tzinfo | None:
    """The configured time zone, or None for this machine's."""
    return to_zone(engine.config.timezone) if engine.config.timezone else None


def parse_time(given: str, zone: tzinfo | None, option: str, time_of_day: time = time.min) -> int:
    """Unix milliseconds. A date with no time means `time_of_day` on that date."""
    given = given.strip()
    try:
        if age := _AGE.fullmatch(given.lower()):
            moment = datetime.now(zone) - int(age[1]) * _AGE_UNITS[age[2][0]]
        elif _DATE.fullmatch(given):
            moment = datetime.combine(date.fromisoformat(given), time_of_day)
        else:
            moment = datetime.fromisoformat(given)
        return max(1, int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp() * 1000))
    except (ValueError, OverflowError):
        raise click.BadParameter(
            "give a date such as 2026-03-01, or an age such as 12h, 30d or 2w", param_hint=option
        ) from None

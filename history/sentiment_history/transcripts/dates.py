"""Times as exports and spreadsheets write them, beyond the Unix and ISO forms of a record."""

import re
from datetime import datetime

from sentiment_engine import to_millis

_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[/-](\d\d?)[/-]\d\d(?:\d\d)?\b")
_DOTTED = re.compile(r"\s*\d\d?\.\s?\d\d?\.")
_YEAR_FIRST = re.compile(r"\s*\d{4}")
# "GMT+2" is two hours east. dateutil would read it as POSIX does, two hours west.
_ZONE_BEFORE_OFFSET = re.compile(r"\(?(?:UTC|GMT)(?=[+-])|\)$")
_HOURS_EAST = {
    "UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "JST": 9,
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
# What a text leaves out is filled from these. So it gives a whole date only if both results agree.
_DEFAULTS = (datetime(2001, 1, 1), datetime(2002, 2, 2))
_LONGEST_CHARACTERS = 80


class AmbiguousDate(ValueError):
    def __init__(self, date: str) -> None:
        super().__init__(f"{date} could be two dates. Give --date-order dmy or --date-order mdy.")


def read_time(value: object, day_first: bool | None = None) -> int | None:
    """Unix milliseconds, or None for a blank. A time with no zone is in UTC."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(value, dict) and "$date" in value:  # As MongoDB exports it.
        value = value["$date"]
    try:
        return to_millis(value)  # type: ignore[arg-type]
    except ValueError:
        if not isinstance(value, str) or len(value) > _LONGEST_CHARACTERS:
            raise
    if numbers := _DAY_AND_MONTH.match(value):
        first, second = int(numbers[1]), int(numbers[2])
        if day_first is None and first != second and max(first, second) <= 12:
            raise AmbiguousDate(numbers[0].strip())
    else:
        day_first = bool(_DOTTED.match(value))
    return to_millis(_parsed(value, bool(day_first) and not _YEAR_FIRST.match(value)))


def puts_day_first(value: object) -> bool | None:
    """Whether a date such as 25/03/2026 shows the order of day and month."""
    if not (isinstance(value, str) and (numbers := _DAY_AND_MONTH.match(value))):
        return None
    return int(numbers[1]) > 12 if max(int(numbers[1]), int(numbers[2])) > 12 else None


def _parsed(text: str, day_first: bool) -> datetime:
    from dateutil.parser import parse  # Few files need it.

    text = _ZONE_BEFORE_OFFSET.sub(" ", " ".join(text.split()))
    try:
        times: list[datetime] = [
            parse(text, default=default, dayfirst=day_first, tzinfos=_seconds_east)
            for default in _DEFAULTS
        ]
        if times[0] == times[1]:
            return times[0]
    except (ValueError, ArithmeticError, KeyError):
        pass
    raise ValueError("timestamp is in no known form. Write it as 2026-03-09T10:00:00Z.")


def _seconds_east(zone: str | None, offset_s: int | None) -> int:
    return offset_s if offset_s is not None else _HOURS_EAST[zone or "UTC"] * 3600

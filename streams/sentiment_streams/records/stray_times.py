"""Keeps one wrong clock from emptying a window, or from making every later message look late.

A runtime caps a message's time at its arrival. A whole conversation records no arrival, so there
a time is judged by its neighbours.
"""

from collections.abc import Iterable

LOOK_AHEAD = 8
"""How many of the following messages a time is judged by."""
_LEAP_MS = 5 * 60 * 1000


def believable_time(stamp: int, latest: int | None, following: Iterable[int], now: int) -> int:
    """`stamp`, unless it leaps ahead of `latest` on its own. `following` is read only if needed."""
    if latest is not None and stamp <= latest + _LEAP_MS:
        return stamp
    if latest is not None and latest <= now < stamp:
        return latest
    times = list(following)
    # Those that carry on from where the conversation was, as if this time had never been.
    unaware = [time for time in times if (latest or 0) - _LEAP_MS <= time < stamp - _LEAP_MS]
    if 2 * len(unaware) <= len(times) and not (unaware and unaware[0] <= now < stamp):
        return stamp
    return unaware[0] if latest is None else latest

"""Keeps one wrong clock from emptying a window, or from making every later message look late.

The service caps a message's time at its arrival. A file records no arrival, so there a time is
judged by its neighbours.
"""

import time
from collections import deque
from collections.abc import Iterable, Iterator

from sentiment_cli.transcripts.turns import Turn

_LEAP_MS = 5 * 60 * 1000
_LOOK_AHEAD = 8


def without_stray_times(turns: Iterable[Turn]) -> Iterator[Turn]:
    now = time.time_ns() // 1_000_000
    ahead: deque[Turn] = deque()
    for turn in turns:
        ahead.append(turn)
        if len(ahead) > _LOOK_AHEAD:
            yield _settle(ahead.popleft(), ahead, now)
    while ahead:
        yield _settle(ahead.popleft(), ahead, now)


def _settle(turn: Turn, ahead: Iterable[Turn], now: int) -> Turn:
    message, thread = turn.message, turn.thread
    if message is None:
        thread.latest = None
        return turn
    stamp, latest = message.timestamp, thread.latest
    if stamp is None or (latest is not None and stamp <= latest):
        return turn
    if latest is None or stamp > latest + _LEAP_MS:
        following = [
            later.message.timestamp
            for later in ahead
            if later.thread is thread and later.message and later.message.timestamp is not None
        ]
        # Those that carry on from where the conversation was, as if this time had never been.
        unaware = [t for t in following if (latest or 0) - _LEAP_MS <= t < stamp - _LEAP_MS]
        if 2 * len(unaware) > len(following) or (latest is not None and latest <= now < stamp):
            stamp = message.timestamp = unaware[0] if latest is None else latest
    thread.latest = stamp
    return turn

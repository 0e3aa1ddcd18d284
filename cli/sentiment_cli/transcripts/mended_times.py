"""Mends stray times in a stream of turns, looking only a few turns ahead."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from mcp_sentiment.hearing.stray_times import LOOK_AHEAD, believable_time
from sentiment_cli.transcripts.entries import Entry, Thread
from sentiment_streams.clock import now_ms


def without_stray_times(turns: Iterable[Entry]) -> Iterator[Entry]:
    now = now_ms()
    ahead: deque[Entry] = deque()
    for turn in turns:
        ahead.append(turn)
        if len(ahead) > LOOK_AHEAD:
            yield _settle(ahead.popleft(), ahead, now)
    while ahead:
        yield _settle(ahead.popleft(), ahead, now)


def _settle(turn: Entry, ahead: Iterable[Entry], now: int) -> Entry:
    message, thread = turn.message, turn.thread
    if message is None:
        thread.latest = None
    elif message.timestamp is not None:
        stamp = believable_time(message.timestamp, thread.latest, _times(thread, ahead), now)
        thread.latest = max(stamp, thread.latest or 0)
        if stamp != message.timestamp:
            turn.message = replace(message, timestamp=stamp)
    return turn


def _times(thread: Thread, turns: Iterable[Entry]) -> Iterator[int]:
    for turn in turns:
        if turn.thread is thread and turn.message and turn.message.timestamp is not None:
            yield turn.message.timestamp

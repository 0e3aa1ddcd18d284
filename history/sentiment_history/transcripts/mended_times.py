"""Mends stray times in a stream of entries, looking only a few entries ahead."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sentiment_history.transcripts.entries import Entry, Thread
from sentiment_streams.clock import now_ms
from sentiment_streams.records.stray_times import LOOK_AHEAD, believable_time


def without_stray_times(entries: Iterable[Entry]) -> Iterator[Entry]:
    now = now_ms()
    ahead: deque[Entry] = deque()
    for entry in entries:
        ahead.append(entry)
        if len(ahead) > LOOK_AHEAD:
            yield _settle(ahead.popleft(), ahead, now)
    while ahead:
        yield _settle(ahead.popleft(), ahead, now)


def _settle(entry: Entry, ahead: Iterable[Entry], now: int) -> Entry:
    thread = entry.thread
    if entry.timestamp is not None:
        stamp = believable_time(entry.timestamp, thread.latest_ms, _times(thread, ahead), now)
        thread.latest_ms = max(stamp, thread.latest_ms or 0)
        if stamp != entry.timestamp:
            entry.timestamp = stamp
            entry.message = entry.message and replace(entry.message, timestamp=stamp)
    elif entry.is_reset:
        thread.latest_ms = None
    return entry


def _times(thread: Thread, entries: Iterable[Entry]) -> Iterator[int]:
    for entry in entries:
        if entry.thread is thread and entry.timestamp is not None:
            yield entry.timestamp

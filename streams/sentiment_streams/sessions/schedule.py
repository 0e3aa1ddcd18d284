"""Which sessions are due, at a cost that follows what is due and not what is stored."""

from collections.abc import Iterator
from heapq import heappop, heappush


class Schedule:
    """One alarm for each key. An alarm may ring early, and its owner then sets it again.

    That way a busy session, whose time keeps moving away, adds nothing to the heap.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[int, str]] = []
        self._alarms: dict[str, int] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._alarms)

    def __contains__(self, key: str) -> bool:
        return key in self._alarms

    def ring_by(self, key: str, time_ms: int) -> None:
        if time_ms < self._alarms.get(key, time_ms + 1):
            self._alarms[key] = time_ms
            heappush(self._heap, (time_ms, key))

    def is_due(self, now_ms: int) -> bool:
        return bool(self._heap) and self._heap[0][0] <= now_ms

    def pop_due(self, now_ms: int, limit: int) -> list[str]:
        keys: list[str] = []
        while len(keys) < limit and self.is_due(now_ms):
            time_ms, key = heappop(self._heap)
            if self._alarms.get(key) == time_ms:
                del self._alarms[key]
                keys.append(key)
        return keys

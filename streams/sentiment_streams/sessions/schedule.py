"""Which sessions are due, at a cost that follows what is due and not what is stored."""

from heapq import heappop, heappush


class Schedule:
    """One alarm for each key. An alarm may ring early, and its owner then sets it again.

    That way a busy session, whose time keeps moving away, adds nothing to the heap.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[int, str]] = []
        self._alarms: dict[str, int] = {}

    def ring_by(self, key: str, time: int) -> None:
        if time < self._alarms.get(key, time + 1):
            self._alarms[key] = time
            heappush(self._heap, (time, key))

    def is_due(self, now: int) -> bool:
        return bool(self._heap) and self._heap[0][0] <= now

    def pop_due(self, now: int, limit: int) -> list[str]:
        keys: list[str] = []
        while len(keys) < limit and self.is_due(now):
            time, key = heappop(self._heap)
            if self._alarms.get(key) == time:
                del self._alarms[key]
                keys.append(key)
        return keys

"""The broker's time. Arrivals are stamped by it, so a worker's own clock may be anything."""

import time


class BrokerClock:
    def __init__(self) -> None:
        self._heard: tuple[int, float] | None = None

    def hear(self, stamped_ms: int) -> None:
        """Note the time that the broker gave to a write which it has just confirmed."""
        self._heard = stamped_ms, time.monotonic()

    def now_ms(self) -> int:
        """Never ahead of the broker, and 0 until it has been heard."""
        if self._heard is None:
            return 0
        stamped_ms, heard_at = self._heard
        return stamped_ms + int((time.monotonic() - heard_at) * 1000)

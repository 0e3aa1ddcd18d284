"""Long jobs on the event loop, cut up so that other callers hardly notice them."""

import asyncio
import time
from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")
Job = Generator[None, None, T]
"""Yields wherever it may be paused, and returns its result."""

_SLICE_SECONDS = 0.001
_LONG_SLICE_SECONDS = 0.01


class TimeSlices:
    def __init__(self) -> None:
        self._turn = asyncio.Lock()  # Or each job would fill the pauses of the others.

    async def run(self, job: Job[T]) -> T:
        while True:
            async with self._turn:
                started = time.perf_counter()
                try:
                    while (used_seconds := time.perf_counter() - started) < _SLICE_SECONDS:
                        next(job)
                except StopIteration as end:
                    result: T = end.value
                    return result
                # A request takes many turns of the loop, and must not meet a costly step at each.
                await asyncio.sleep(used_seconds if used_seconds > _LONG_SLICE_SECONDS else 0)

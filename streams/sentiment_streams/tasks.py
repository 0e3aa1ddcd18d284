"""Waiting for asyncio tasks, and ending those that may not want to end."""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine
from typing import Any

_CHECK_SECONDS = 0.02


async def wait_while(condition: Callable[[], bool], seconds: float = math.inf) -> None:
    deadline = time.monotonic() + seconds
    while condition() and time.monotonic() < deadline:  # noqa: ASYNC110 - time alone changes some
        await asyncio.sleep(_CHECK_SECONDS)


async def cancel(*tasks: asyncio.Task[None]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def best_effort(closing: Coroutine[Any, Any, Any], seconds: float = 1) -> None:
    """Give a clean-up some time, whatever comes of it. With the broker away it may never end."""
    task = asyncio.create_task(closing)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    await asyncio.wait([task], timeout=seconds)
    task.cancel()

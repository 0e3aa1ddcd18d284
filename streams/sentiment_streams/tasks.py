"""Ending asyncio tasks that may not want to end."""

import asyncio
from collections.abc import Coroutine
from typing import Any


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

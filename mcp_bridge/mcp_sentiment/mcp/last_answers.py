"""Answers for a client that closes its input right after asking, as a shell pipe does.

When the input ends, the SDK cancels every request that is still running, a push included.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, Self

from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCError, JSONRPCNotification, JSONRPCRequest, JSONRPCResponse


class LastAnswers:
    """Both of a transport's streams. The input ends only once its requests are answered."""

    def __init__(self, requests: Any, replies: Any, patience_s: float) -> None:
        self._requests = requests
        self._replies = replies
        self._patience_s = patience_s
        self._owed: set[object] = set()
        self._answered = asyncio.Event()

    async def __aiter__(self) -> AsyncIterator[SessionMessage | Exception]:
        async for item in self._requests:
            match getattr(item, "message", None):
                # A listen is answered only when it is over.
                case JSONRPCRequest(id=asked, method=method) if method != "subscriptions/listen":
                    self._owed.add(asked)
                case JSONRPCNotification(
                    method="notifications/cancelled", params={"requestId": int(asked) | str(asked)}
                ):
                    self._owed.discard(asked)
            yield item
        with suppress(TimeoutError):
            while self._owed:
                self._answered.clear()
                await asyncio.wait_for(self._answered.wait(), self._patience_s)

    async def send(self, item: SessionMessage) -> None:
        await self._replies.send(item)
        if isinstance(item.message, JSONRPCResponse | JSONRPCError):
            self._owed.discard(item.message.id)
            self._answered.set()

    async def aclose(self) -> None:
        """Left to whoever opened the streams, since each side would close the other too."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

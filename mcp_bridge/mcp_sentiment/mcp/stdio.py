"""MCP for one client, over standard input and output."""

import asyncio
import json
import logging
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, redirect_stdout, suppress
from typing import Any
from weakref import WeakSet

from anyio import wait_all_tasks_blocked
from mcp import types
from mcp.server import Server
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from mcp_sentiment.core.bridge import open_bridge
from mcp_sentiment.core.chats import FindChat
from mcp_sentiment.core.failures import REQUEST_TOO_LARGE
from mcp_sentiment.mcp.proxy import finds_service, open_proxy
from mcp_sentiment.mcp.server import open_server
from mcp_sentiment.mcp.subscriptions import Subscriptions
from sentiment_streams.limits import MAX_REQUEST_BYTES
from sentiment_streams.settings import Settings

# A line is read whole even past the limit, up to here, so that its refusal can carry its id.
_LONGEST_READ_BYTES = 8 * MAX_REQUEST_BYTES

_logger = logging.getLogger(__name__)


async def serve_stdio(
    settings: Settings, client: str | None, find_chat: FindChat | None = None
) -> None:
    """Answer all of the input. `client` is what the service takes as `X-Sentiment-Client`."""
    # The thread that reads the input cannot be cancelled, so Ctrl-C has to end the process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    async with AsyncExitStack() as stack:
        with redirect_stdout(sys.stderr):  # An extractor may print as it loads.
            server = await stack.enter_async_context(
                _proxy_or_own_server(settings, client, find_chat)
            )
        running = _RunningRequests()
        server.middleware.append(running)
        lines: Any = _lines_of_input(lambda refusal: replies.send(refusal), running.finish)
        async with stdio_server(lines) as (requests, replies), requests, replies:
            await server.run(requests, replies, server.create_initialization_options())


class _RunningRequests(WeakSet[asyncio.Task[Any]]):
    """Middleware that notes the task of each request, which ends when its answer is sent."""

    async def __call__(self, ctx: ServerRequestContext[Any], call_next: CallNext) -> HandlerResult:
        # A subscription lasts for as long as the client does.
        if ctx.method != "subscriptions/listen" and (task := asyncio.current_task()):
            self.add(task)
        return await call_next(ctx)

    async def finish(self) -> None:
        await wait_all_tasks_blocked()  # The last request may not have got this far yet.
        if tasks := set(self):
            await asyncio.wait(tasks)


@asynccontextmanager
async def _proxy_or_own_server(
    settings: Settings, client: str | None, find_chat: FindChat | None
) -> AsyncIterator[Server[Any]]:
    # The service that `url` names, or that a client's hook feeds, may only be restarting.
    if settings.url or client or await finds_service(settings):
        async with open_proxy(settings, client, find_chat) as server:
            yield server
    else:
        _logger.warning("No service runs on port %d, so this client is on its own.", settings.port)
        async with open_bridge(settings) as bridge, open_server(bridge, Subscriptions()) as server:
            yield server


async def _lines_of_input(
    reply: Callable[[SessionMessage], Awaitable[None]],
    before_the_end: Callable[[], Awaitable[None]],
) -> AsyncIterator[str]:
    """Left to itself, the SDK would take a line of any length, and replace its bad bytes."""
    while line := await asyncio.to_thread(sys.stdin.buffer.readline, _LONGEST_READ_BYTES):
        if len(line) > MAX_REQUEST_BYTES:
            await reply(_refusal(line, REQUEST_TOO_LARGE))
            continue
        try:
            yield line.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            await reply(_refusal(line, f"Not valid UTF-8 at byte {error.start}."))
    # A shell pipe closes the input right after asking, and the SDK then cancels what is running.
    await before_the_end()


def _refusal(line: bytes, reason: str) -> SessionMessage:
    error = types.ErrorData(code=types.INVALID_REQUEST, message=reason)
    refusal = types.JSONRPCError(jsonrpc="2.0", id=None, error=error)
    with suppress(ValueError, RecursionError):
        request = types.JSONRPCRequest.model_validate(json.loads(line.decode(errors="replace")))
        refusal.id = request.id
    return SessionMessage(refusal)

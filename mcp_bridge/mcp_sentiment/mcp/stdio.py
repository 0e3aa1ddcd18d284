"""MCP for one client, over standard input and output."""

import logging
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, redirect_stdout
from typing import Any

from mcp.server import Server
from mcp.server.stdio import stdio_server

from mcp_sentiment.core.bridge import open_bridge
from mcp_sentiment.mcp.last_answers import LastAnswers
from mcp_sentiment.mcp.pipes import Pipes, are_pipes
from mcp_sentiment.mcp.proxy import Relay
from mcp_sentiment.mcp.server import build_server
from sentiment_streams.settings import Settings

_logger = logging.getLogger(__name__)


async def serve_stdio(settings: Settings, client: str | None) -> None:
    """Serve until the input ends. `client` is what the service takes as `X-Sentiment-Client`."""
    # In a terminal, a thread that cannot be cancelled waits on the input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    async with AsyncExitStack() as stack:
        with redirect_stdout(sys.stderr):  # An extractor may print as it loads.
            server = await stack.enter_async_context(_open_server(settings, client))
        pipes: Any = await Pipes.open() if are_pipes() else None
        async with stdio_server(pipes, pipes) as (requests, replies), requests, replies:
            streams: Any = LastAnswers(requests, replies, settings.reply_timeout_ms / 1000 + 1)
            await server.run(streams, streams, server.create_initialization_options())


@asynccontextmanager
async def _open_server(settings: Settings, client: str | None) -> AsyncIterator[Server[Any]]:
    async with aclosing(Relay(settings, client)) as relay:
        # A service that `url` names may only be restarting, and we must not stand in for it.
        if settings.url or await relay.finds_service():
            yield relay.server
            return
    _logger.warning("No service runs on port %d, so this client is on its own.", settings.port)
    async with open_bridge(settings) as bridge:
        yield build_server(bridge)

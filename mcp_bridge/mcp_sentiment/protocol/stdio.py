"""MCP for one client, over standard input and output."""

import logging
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, redirect_stdout
from typing import Any

import httpx2
from mcp.server import Server
from mcp.server.stdio import stdio_server

from mcp_sentiment.addresses import http_client
from mcp_sentiment.bridge import open_bridge
from mcp_sentiment.hooked import CLIENT_HEADER
from mcp_sentiment.protocol.relay import Relay
from mcp_sentiment.protocol.server import build_server
from sentiment_streams.settings import Settings
from sentiment_streams.token import find_token

# Longer than the event stream's keep-alive, and than a search of every memory.
_TIMEOUT_SECONDS = 120
_PROBE_SECONDS = 5

_logger = logging.getLogger(__name__)


async def serve_stdio(settings: Settings, client: str | None) -> None:
    """Serve until the input ends. `client` is what the service takes as `X-Sentiment-Client`."""
    # A thread waits on the input and cannot be cancelled, so Ctrl-C must end the process outright.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    async with AsyncExitStack() as stack:
        with redirect_stdout(sys.stderr):  # An extractor may print as it loads.
            server = await stack.enter_async_context(_open_server(settings, client))
        async with stdio_server() as streams:
            await server.run(*streams, server.create_initialization_options())


@asynccontextmanager
async def _open_server(settings: Settings, client: str | None) -> AsyncIterator[Server[Any]]:
    async with http_client(settings.service_url, find_token(settings), _TIMEOUT_SECONDS) as http:
        # A service that was named may only be restarting, and is waited for rather than replaced.
        if await _is_running(http) or settings.url:
            if client:
                http.headers[CLIENT_HEADER] = client
            with closing(Relay(http)) as relay:
                yield relay.server
            return
    _logger.warning("No service runs on port %d, so this client is on its own.", settings.port)
    async with open_bridge(settings) as bridge:
        yield build_server(bridge)


async def _is_running(http: httpx2.AsyncClient) -> bool:
    # The port may be another program's, and that must not be sent the token.
    probe = http.build_request("GET", "/healthz", timeout=_PROBE_SECONDS)
    probe.headers.pop("Authorization", None)
    try:
        answer = (await http.send(probe)).json()
    except (httpx2.HTTPError, ValueError):
        return False
    return isinstance(answer, dict) and answer.keys() == {"ok", "problems"}

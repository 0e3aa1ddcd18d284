"""Runs the bridge as an HTTP server, from binding its port to a clean stop."""

import asyncio
import errno
import gc
import signal
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import uvicorn
from uvicorn.loops.auto import auto_loop_factory

from mcp_sentiment.core.bridge import open_bridge
from mcp_sentiment.http.app import build_app
from mcp_sentiment.mcp.streamable_http import McpEndpoint, open_mcp_endpoint
from sentiment_streams.limits import MAX_HEADER_BYTES
from sentiment_streams.settings import Settings, SettingsError
from sentiment_streams.settings.token import ensure_token

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# Longer than clients keep a connection idle, so that none sends on one that we are closing.
_KEEP_ALIVE_SECONDS = 120
_CHECK_SECONDS = 0.2


def run(main: Coroutine[Any, Any, None]) -> None:
    """Run on uvloop where it is installed."""
    with asyncio.Runner(loop_factory=auto_loop_factory()) as runner:
        runner.run(main)


async def serve(settings: Settings, on_ready: Callable[[Settings], None]) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` gets the settings with the port that was bound."""
    token = ensure_token(settings)
    starting = asyncio.current_task()
    assert starting
    with _listen(settings) as listener, suppress(asyncio.CancelledError):
        bound = settings.model_copy(update={"port": listener.getsockname()[1]})
        _on_stop_signals(starting.cancel)
        async with open_bridge(bound) as bridge, open_mcp_endpoint(bridge) as mcp:
            config = uvicorn.Config(
                build_app(bridge, mcp, token),
                http="h11",  # httptools would buffer headers of any length.
                h11_max_incomplete_event_size=MAX_HEADER_BYTES,
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,  # Paths hold session ids.
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                # A caller that is waiting for a worker still gets its answer.
                timeout_graceful_shutdown=settings.reply_timeout_ms // 1000 + 1,
            )
            # What start-up made lives for good, and a collection that walks it delays a caller.
            gc.freeze()
            on_ready(bound)
            await _serve_until_stopped(uvicorn.Server(config), listener, mcp)


async def _serve_until_stopped(
    server: uvicorn.Server, listener: socket.socket, mcp: McpEndpoint
) -> None:
    # uvicorn takes the signals over, and on its way out passes them on to this handler.
    _on_stop_signals(lambda: setattr(server, "should_exit", True))
    async with asyncio.TaskGroup() as tasks:
        serving = tasks.create_task(server.serve([listener]))
        while not serving.done():
            await asyncio.wait([serving], timeout=_CHECK_SECONDS)
            if server.should_exit:
                # uvicorn waits for every request, and these two kinds would never finish.
                mcp.subscriptions.close()
                _drop_stalled_clients(server)


def _drop_stalled_clients(server: uvicorn.Server) -> None:
    for connection in list(server.server_state.connections):
        if connection.transport.get_write_buffer_size():
            connection.transport.abort()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SettingsError(
                f"Port {settings.port} is taken. If the service is not already running there, "
                f"choose another with --port or SENTIMENT_PORT."
            ) from None
        raise SettingsError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}"
        ) from None


def _on_stop_signals(handler: Callable[[], object]) -> None:
    for number in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, handler)

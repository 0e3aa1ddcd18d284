"""Runs the bridge as an HTTP server, from binding its port to a clean stop."""

import asyncio
import gc
import signal
import socket
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, suppress
from typing import Any

import uvicorn
from starlette.types import Receive, Scope, Send
from uvicorn.loops.auto import auto_loop_factory

from mcp_sentiment.core.bridge import Bridge, open_bridge
from mcp_sentiment.core.open_files import file_limit, raise_file_limit
from mcp_sentiment.daemon.startup import listen_on_port, listen_on_socket, lock_data_folder
from mcp_sentiment.http.app import build_app
from mcp_sentiment.mcp.streamable_http import McpEndpoint, open_mcp_endpoint
from sentiment_streams.limits import MAX_HEADER_BYTES
from sentiment_streams.settings import Settings
from sentiment_streams.settings.token import ensure_token

# Longer than clients keep a connection idle, so that none sends on one that we are closing.
_KEEP_ALIVE_SECONDS = 120
_CHECK_SECONDS = 0.2
# Shares of the limit on open files, of which streams may take half.
_CROWDED = 0.6
_NEARLY_FULL = 0.85


def run(main: Coroutine[Any, Any, None]) -> None:
    """Run on uvloop where it is installed."""
    with asyncio.Runner(loop_factory=auto_loop_factory()) as runner:
        runner.run(main)


async def serve(settings: Settings, on_ready: Callable[[Settings], None]) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` gets the settings with the port that was bound."""
    token = ensure_token(settings)
    starting = asyncio.current_task()
    assert starting
    raise_file_limit()
    with ExitStack() as stack, suppress(asyncio.CancelledError):
        listeners = [stack.enter_context(listen_on_port(settings))]
        bound = settings.model_copy(update={"port": listeners[0].getsockname()[1]})
        stack.enter_context(lock_data_folder(bound))
        listeners += stack.enter_context(listen_on_socket(bound.socket_path))
        _on_stop_signals(starting.cancel)
        async with open_bridge(bound) as bridge, open_mcp_endpoint(bridge) as mcp:
            service = _HttpService(bridge, mcp, token)
            _on_stop_signals(service.stop)  # uvicorn raises its stop signal again when it exits.
            # Objects from start-up never die, and a garbage collection that scans them is slow.
            gc.freeze()
            on_ready(bound)
            await service.serve(listeners)


class _HttpService:
    def __init__(self, bridge: Bridge, mcp: McpEndpoint, token: str) -> None:
        self._app = build_app(bridge, mcp, token)
        self._subscriptions = mcp.subscriptions
        config = uvicorn.Config(
            self._answer,
            interface="asgi3",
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
            timeout_graceful_shutdown=bridge.settings.reply_timeout_ms // 1000 + 1,
        )
        self._server = uvicorn.Server(config)
        self._connections = self._server.server_state.connections
        self._file_limit = file_limit()

    async def serve(self, listeners: list[socket.socket]) -> None:
        async with asyncio.TaskGroup() as tasks:
            serving = tasks.create_task(self._server.serve(listeners))
            while not serving.done():
                await asyncio.wait([serving], timeout=_CHECK_SECONDS)
                self._close_idle_connections()
                if self._server.should_exit:
                    # uvicorn waits for every request, and these two kinds would never finish.
                    self._subscriptions.close()
                    self._abort_stalled_connections()

    def stop(self) -> None:
        self._server.should_exit = True
        # At once, or an event stream may give up on its stalled client first, which logs an error.
        self._abort_stalled_connections()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._close_idle_connections()
        await self._app(scope, receive, send)

    def _close_idle_connections(self) -> None:
        """Free files when they run short. A connection that has sent no request yet goes last."""
        if (share := len(self._connections) / self._file_limit) > _CROWDED:
            for connection in list(self._connections):
                if share > _NEARLY_FULL or getattr(connection, "cycle", None):
                    connection.shutdown()  # One that is in use closes after its answer.

    def _abort_stalled_connections(self) -> None:
        for connection in list(self._connections):
            if connection.transport.get_write_buffer_size():
                connection.transport.abort()


def _on_stop_signals(handler: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, handler)

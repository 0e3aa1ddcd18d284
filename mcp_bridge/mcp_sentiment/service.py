"""Runs the bridge as an HTTP server, from binding its port to a clean stop."""

import asyncio
import errno
import gc
import signal
import socket
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from uvicorn.loops.auto import auto_loop_factory
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from mcp_sentiment.core.bridge import Bridge, open_bridge
from mcp_sentiment.http.app import open_app
from sentiment_streams.limits import MAX_HEADER_BYTES
from sentiment_streams.settings import Settings, SettingsError
from sentiment_streams.settings.token import ensure_token

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# Longer than clients keep a connection idle, so that none sends on one that we are closing.
_KEEP_ALIVE_SECONDS = 120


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
        _on_stop_signals(lambda _: starting.cancel())
        async with open_bridge(bound) as bridge, open_app(bridge, token) as app:
            config = uvicorn.Config(
                app,
                http=_BoundedHeaders,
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
            await _Server(config, bridge).serve([listener])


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


def _on_stop_signals(handler: Callable[[int], object]) -> None:
    for number in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, handler, number)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, bridge: Bridge) -> None:
        super().__init__(config)
        self._bridge = bridge

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn would raise the signal again on its way out, before the runtime has closed.
        _on_stop_signals(lambda number: self.handle_exit(number, None))
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # An open subscription is a request that would otherwise never finish.
        self._bridge.subscriptions.close()
        for connection in list(self.server_state.connections):
            # Nor would one whose client has stopped reading.
            if isinstance(connection, _BoundedHeaders) and connection.flow.write_paused:
                connection.transport.abort()
        await super().shutdown(sockets)


class _BoundedHeaders(HttpToolsProtocol):
    """httptools buffers headers of any length, and does so before the token can be checked."""

    _header_bytes = 0
    _unfinished_headers = False

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._unfinished_headers:
            self._header_bytes += len(data)
            if self._header_bytes > MAX_HEADER_BYTES and not self.transport.is_closing():
                self.send_400_response(f"Headers are over the limit of {MAX_HEADER_BYTES:,} bytes.")

    def on_message_begin(self) -> None:
        self._unfinished_headers, self._header_bytes = True, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._unfinished_headers = False
        super().on_headers_complete()

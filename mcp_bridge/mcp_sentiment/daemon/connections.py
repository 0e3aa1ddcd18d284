"""Closing the connections that would lock other callers out, or keep the service from stopping."""

import uvicorn

from mcp_sentiment.core.open_files import file_limit

# Shares of the limit on open files. Streams may hold half.
_CROWDED = 0.6
_NEARLY_FULL = 0.85


class Connections:
    def __init__(self, server: uvicorn.Server) -> None:
        self._open = server.server_state.connections
        self._most = file_limit()

    def make_room(self) -> None:
        """Close idle connections. One that has yet to ask anything is spared for longer."""
        if (share := len(self._open) / self._most) > _CROWDED:
            for connection in list(self._open):
                if share > _NEARLY_FULL or getattr(connection, "cycle", None):
                    connection.shutdown()  # One that is in use closes after its answer.

    def drop_stalled(self) -> None:
        for connection in list(self._open):
            if connection.transport.get_write_buffer_size():
                connection.transport.abort()

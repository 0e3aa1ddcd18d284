"""Standard input and output on the event loop.

The SDK's own transport crosses threads three times a call, and reads a line of any length.
"""

import asyncio
import os
import re
import stat
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Self

import orjson
from mcp.types import INVALID_REQUEST

from mcp_sentiment.http.guard import TOO_LARGE
from sentiment_streams.limits import MAX_REQUEST_BYTES

_INPUT, _OUTPUT, _ERRORS = 0, 1, 2
_EDGE_BYTES = 256
# Clients write a request's id before or after its params, where we find it without parsing those.
_ID = rb'"id"\s*:\s*(\d{1,15}|"[\w-]*")'
_ID_AT_START = re.compile(rb"\{[^{]*" + _ID)
_ID_AT_END = re.compile(_ID + rb"[^{}]*\}\s*$")


def are_pipes() -> bool:
    modes = [os.fstat(descriptor).st_mode for descriptor in (_INPUT, _OUTPUT)]
    return os.name == "posix" and all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes)


class Pipes:
    """As much of an async text file as the SDK uses, in both directions."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def open(cls) -> Self:
        loop = asyncio.get_running_loop()
        source, sink = (os.fdopen(os.dup(_INPUT), "rb"), os.fdopen(os.dup(_OUTPUT), "wb"))
        os.dup2(_ERRORS, _OUTPUT)  # Whatever an extractor prints must not reach the client.
        reader = asyncio.StreamReader(limit=MAX_REQUEST_BYTES)
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), source)
        transport, flow = await loop.connect_write_pipe(asyncio.streams.FlowControlMixin, sink)
        transport.set_write_buffer_limits(0)
        return cls(reader, asyncio.StreamWriter(transport, flow, None, loop))

    async def __aiter__(self) -> AsyncIterator[str]:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while not self._reader.at_eof():
                try:
                    line = await self._reader.readuntil()
                except asyncio.IncompleteReadError as last:
                    line = last.partial
                except asyncio.LimitOverrunError:
                    await self._refuse_long_line()
                    continue
                if line.strip():
                    yield line.decode("utf-8-sig", errors="replace")

    async def write(self, text: str) -> None:
        if not self._writer.is_closing():
            self._writer.write(text.encode())

    async def flush(self) -> None:
        with suppress(ConnectionError):
            await self._writer.drain()

    async def _refuse_long_line(self) -> None:
        start = end = await self._reader.read(_EDGE_BYTES)
        while not end.endswith(b"\n"):
            try:
                more = await self._reader.readuntil()
            except asyncio.LimitOverrunError as overrun:
                more = await self._reader.read(overrun.consumed)
            end = (end + more[-_EDGE_BYTES:])[-_EDGE_BYTES:]
        found = _ID_AT_START.match(start) or _ID_AT_END.search(end)
        request_id = found and (found[1][1:-1].decode() if b'"' in found[1] else int(found[1]))
        error = {"code": INVALID_REQUEST, "message": TOO_LARGE}
        reply = {"jsonrpc": "2.0", "id": request_id, "error": error}
        await self.write(orjson.dumps(reply).decode() + "\n")

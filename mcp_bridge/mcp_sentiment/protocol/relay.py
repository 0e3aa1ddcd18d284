"""An MCP server that passes every request on to the running service.

It speaks the stateless protocol upstream, whichever its own client speaks, so a restart of the
service costs the client nothing but the calls made meanwhile.
"""

import asyncio
from contextlib import suppress
from typing import Any

import httpx2
import orjson
from mcp import MCPError, types
from mcp.shared.inbound import NAME_BEARING_METHODS, encode_header_value

from mcp_sentiment.protocol.server import PARAMS_OF_METHODS, new_server, protocol_errors, tool_error
from mcp_sentiment.protocol.subscriptions import Context, Subscriptions
from mcp_sentiment.web.events import KINDS
from mcp_sentiment.web.responses import JSON
from sentiment_streams.errors import Unavailable

_PROTOCOL_VERSION = "2026-07-28"
_ENVELOPE = {
    types.PROTOCOL_VERSION_META_KEY: _PROTOCOL_VERSION,
    types.CLIENT_CAPABILITIES_META_KEY: {},
}
_RECONNECT_SECONDS = 0.5
_SECONDS_TO_CONNECT = 5


class Relay:
    def __init__(self, http: httpx2.AsyncClient) -> None:
        self._http = http
        self._subscriptions = Subscriptions(before_subscribing=self._start_following)
        self._follower: asyncio.Task[None] | None = None
        self._following = asyncio.Event()
        self._missed_events = False
        handlers = dict.fromkeys(PARAMS_OF_METHODS, self._pass_on) | {"tools/call": self._call_tool}
        self.server = new_server(handlers, self._subscriptions)

    def close(self) -> None:
        if self._follower:
            self._follower.cancel()

    async def _pass_on(self, context: Context, params: object) -> dict[str, Any]:
        with protocol_errors():
            return await self._request(context)

    async def _call_tool(self, context: Context, params: object) -> dict[str, Any]:
        try:
            return await self._request(context)
        except Unavailable as error:
            return tool_error(str(error))

    async def _request(self, context: Context) -> dict[str, Any]:
        params = {**(context.params or {}), "_meta": _ENVELOPE}
        headers = {
            "Accept": JSON,
            "Content-Type": JSON,
            "MCP-Protocol-Version": _PROTOCOL_VERSION,
            "Mcp-Method": context.method,
        }
        if name := NAME_BEARING_METHODS.get(context.method):
            headers["Mcp-Name"] = encode_header_value(params[name])
        request = {"jsonrpc": "2.0", "id": 1, "method": context.method, "params": params}
        try:
            response = await self._http.post("/mcp", content=orjson.dumps(request), headers=headers)
            reply = orjson.loads(response.content)
        except (httpx2.HTTPError, orjson.JSONDecodeError):
            raise Unavailable("The service did not answer. `sentiment doctor` says why.") from None
        match reply:
            case {"result": dict(result)}:
                result.pop("_meta", None)
                return result
            case {"error": {"code": code, "message": message} as error}:
                raise MCPError(code, message, error.get("data"))
            case {"error": str(message)}:
                raise Unavailable(message)
        raise Unavailable(f"The service gave an unexpected answer (HTTP {response.status_code}).")

    async def _start_following(self) -> None:
        self._follower = self._follower or asyncio.create_task(self._follow())
        with suppress(TimeoutError):
            await asyncio.wait_for(self._following.wait(), _SECONDS_TO_CONNECT)

    async def _follow(self) -> None:
        while True:
            with suppress(httpx2.HTTPError):
                await self._announce_events()
            self._missed_events = True
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _announce_events(self) -> None:
        async with self._http.sse("/v1/events", params={"kinds": ",".join(KINDS)}) as events:
            events.response.raise_for_status()
            self._following.set()
            if self._missed_events:
                self._subscriptions.announce_all()
            async for event in events:
                if event.event in KINDS:
                    session_id = orjson.loads(event.data).get("session_id")
                    self._subscriptions.announce(event.event, session_id)

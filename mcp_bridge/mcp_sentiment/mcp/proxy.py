"""An MCP server that passes every request on to the running service.

It speaks the stateless protocol upstream, whichever its own client speaks, so a restart of the
service costs the client nothing but the calls made meanwhile.
"""

import asyncio
from contextlib import suppress
from typing import Any

import aiohttp
import orjson
from mcp import MCPError, types
from mcp.shared.inbound import NAME_BEARING_METHODS, encode_header_value
from pydantic_core import to_json

from mcp_sentiment.core.addresses import may_use_proxy
from mcp_sentiment.core.client_sessions import CLIENT_HEADER
from mcp_sentiment.http.events import KINDS
from mcp_sentiment.http.responses import JSON
from mcp_sentiment.mcp.server import PARAMS_OF_METHODS, new_server, protocol_errors, tool_error
from mcp_sentiment.mcp.subscriptions import Context, Subscriptions
from sentiment_streams.errors import Unavailable
from sentiment_streams.settings import Settings
from sentiment_streams.settings.token import find_token

_PROTOCOL_VERSION = "2026-07-28"
_ENVELOPE = {
    types.PROTOCOL_VERSION_META_KEY: _PROTOCOL_VERSION,
    types.CLIENT_CAPABILITIES_META_KEY: {},
}
_RECONNECT_SECONDS = 0.5
_SECONDS_TO_CONNECT = 5
# Reading may take as long as a search of every memory.
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=_SECONDS_TO_CONNECT, sock_read=120)
_FAILURES = (aiohttp.ClientError, TimeoutError, ValueError)


class Relay:
    def __init__(self, settings: Settings, client: str | None) -> None:
        self._url = settings.service_url
        self._headers = {"Authorization": f"Bearer {find_token(settings) or 'missing'}"}
        if client:
            self._headers[CLIENT_HEADER] = client
        # aiohttp, because a request through httpx2 takes longer than all the rest of a call.
        self._http = aiohttp.ClientSession(timeout=_TIMEOUT, trust_env=may_use_proxy(self._url))
        self._subscriptions = Subscriptions(before_subscribing=self._start_following)
        self._follower: asyncio.Task[None] | None = None
        self._following = asyncio.Event()
        self._missed_events = False
        handlers = dict.fromkeys(PARAMS_OF_METHODS, self._pass_on) | {"tools/call": self._call_tool}
        self.server = new_server(handlers, self._subscriptions)

    async def aclose(self) -> None:
        if self._follower:
            self._follower.cancel()
        await self._http.close()

    async def finds_service(self) -> bool:
        """Ask without the token, since the port may be another program's."""
        try:
            async with (
                asyncio.timeout(_SECONDS_TO_CONNECT),
                self._http.get(f"{self._url}/healthz") as response,
            ):
                answer = await response.json()
        except _FAILURES:
            return False
        return isinstance(answer, dict) and answer.keys() == {"ok", "problems"}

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
        headers = self._headers | {
            "Accept": JSON,
            "Content-Type": JSON,
            "MCP-Protocol-Version": _PROTOCOL_VERSION,
            "Mcp-Method": context.method,
        }
        if name := NAME_BEARING_METHODS.get(context.method):
            headers["Mcp-Name"] = encode_header_value(params[name])
        request = {"jsonrpc": "2.0", "id": 1, "method": context.method, "params": params}
        body = to_json(request)  # orjson refuses a whole number past 64 bits.
        try:
            async with self._http.post(f"{self._url}/mcp", data=body, headers=headers) as response:
                reply = orjson.loads(await response.read())
        except _FAILURES:
            raise Unavailable("The service did not answer. `sentiment doctor` says why.") from None
        match reply:
            case {"result": dict(result)}:
                result.pop("_meta", None)
                return result
            case {"error": {"code": code, "message": message} as error}:
                raise MCPError(code, message, error.get("data"))
            case {"error": str(message)}:
                raise Unavailable(message)
        raise Unavailable(f"The service gave an unexpected answer (HTTP {response.status}).")

    async def _start_following(self) -> None:
        self._follower = self._follower or asyncio.create_task(self._follow())
        with suppress(TimeoutError):
            await asyncio.wait_for(self._following.wait(), _SECONDS_TO_CONNECT)

    async def _follow(self) -> None:
        while True:
            with suppress(*_FAILURES):
                await self._announce_events()
            self._missed_events = True
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _announce_events(self) -> None:
        url = f"{self._url}/v1/events?kinds={','.join(KINDS)}"
        async with self._http.get(url, headers=self._headers, raise_for_status=True) as response:
            self._following.set()
            if self._missed_events:
                self._subscriptions.announce_all()
            kind = ""
            async for line in response.content:
                field, _, value = line.partition(b":")
                if field == b"event":
                    kind = value.strip().decode()
                elif field == b"data" and kind in KINDS:
                    self._subscriptions.announce(kind, orjson.loads(value).get("session_id"))

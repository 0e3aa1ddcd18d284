"""An MCP server that passes every request on to the running service.

It speaks the stateless protocol upstream, whichever its own client speaks, so a restart of the
service costs the client nothing but the calls made meanwhile.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types.version import LATEST_MODERN_VERSION
from pydantic import TypeAdapter

from mcp_sentiment.core.addresses import may_use_proxy
from mcp_sentiment.core.chats import CLIENT_HEADER, FindChat, chat_meta
from mcp_sentiment.core.schemas import Json
from mcp_sentiment.core.service_access import SOCKET_URL, ServiceAccess, UnprovenError
from mcp_sentiment.mcp.errors import protocol_errors
from mcp_sentiment.mcp.server import PARAMS_OF_METHODS, new_server
from mcp_sentiment.mcp.subscriptions import VIEWS_CHANGED_BY, Context, Subscriptions
from mcp_sentiment.mcp.tools import tool_error
from sentiment_streams.errors import Unavailable
from sentiment_streams.settings import Settings

_RECONNECT_SECONDS = 0.5
_SECONDS_TO_CONNECT = 5
# Reading may take as long as a search of every memory.
_TIMEOUT = httpx2.Timeout(120, connect=_SECONDS_TO_CONNECT)
_ANY_RESULT = TypeAdapter[Any](Json)


async def finds_service(settings: Settings) -> bool:
    """Whether something answers as the service does. This check sends no token."""
    async with _http_client(settings) as http:
        try:
            answer = (await http.get("/healthz", auth=None, timeout=_SECONDS_TO_CONNECT)).json()
        except (httpx2.HTTPError, ValueError):
            return False
    return isinstance(answer, dict) and answer.keys() == {"ok", "problems"}


@asynccontextmanager
async def open_proxy(
    settings: Settings, client: str | None, find_chat: FindChat | None
) -> AsyncIterator[Server[Any]]:
    http = _http_client(settings)
    if client:
        http.headers[CLIENT_HEADER] = client
    http.event_hooks["response"].append(_raise_refusal)
    transport = streamable_http_client(
        f"{settings.service_url}/mcp", http_client=http, keep_open_on_network_error=True
    )
    async with (
        http,
        Client(transport, mode=LATEST_MODERN_VERSION) as upstream,
        asyncio.TaskGroup() as tasks,
    ):
        proxy = _Proxy(upstream, http, client, find_chat)
        following = tasks.create_task(proxy.follow_events())
        yield proxy.server
        following.cancel()


def _http_client(settings: Settings) -> httpx2.AsyncClient:
    url, socket_path = settings.service_url, str(settings.socket_path)
    return httpx2.AsyncClient(
        base_url=url,
        auth=ServiceAccess(settings),
        # The socket carries no TLS, and certificates take a while to load.
        mounts={SOCKET_URL: httpx2.AsyncHTTPTransport(uds=socket_path, verify=False)},
        timeout=_TIMEOUT,
        trust_env=may_use_proxy(url),
    )


class _RefusedByServiceError(httpx2.TransportError):
    """The service's own reason, such as a wrong token, which the SDK's client would discard."""


async def _raise_refusal(response: httpx2.Response) -> None:
    if response.is_error and "Authorization" in response.request.headers:
        await response.aread()
        with suppress(ValueError):
            match response.json():
                case {"error": str(reason)}:
                    raise _RefusedByServiceError(reason)


class _Proxy:
    def __init__(
        self,
        upstream: Client,
        http: httpx2.AsyncClient,
        client: str | None,
        find_chat: FindChat | None,
    ) -> None:
        self._find_chat = find_chat
        self._upstream = upstream
        self._http = http
        self._subscriptions = Subscriptions(self._start_following, client, find_chat)
        self._has_subscribers = asyncio.Event()
        self._is_following = asyncio.Event()
        handlers = dict.fromkeys(PARAMS_OF_METHODS, self._forward) | {"tools/call": self._call_tool}
        self.server = new_server(handlers, self._subscriptions)

    async def _forward(self, context: Context, params: object) -> Json:
        with protocol_errors():
            return await self._request(context)

    async def _call_tool(self, context: Context, params: object) -> Json | types.CallToolResult:
        try:
            return await self._request(context)
        except Unavailable as error:
            return tool_error(str(error))

    async def _request(self, context: Context) -> Json:
        params = {**(context.params or {}), "_meta": chat_meta(context.params, self._find_chat)}
        request = types.Request[Json, str](method=context.method, params=params)
        try:
            result: Json = await self._upstream.session.send_request(request, _ANY_RESULT)
        except ConnectionClosedError as error:
            if isinstance(error.__cause__, _RefusedByServiceError | UnprovenError):
                raise Unavailable(str(error.__cause__)) from None
            raise Unavailable("The service did not answer. `sentiment doctor` says why.") from None
        result.pop("_meta", None)
        return result

    async def _start_following(self) -> None:
        self._has_subscribers.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_following.wait(), _SECONDS_TO_CONNECT)

    async def follow_events(self) -> None:
        """One stream serves every subscription: a listen's URIs are fixed when it starts."""
        await self._has_subscribers.wait()
        kinds = tuple(VIEWS_CHANGED_BY)
        while True:
            with suppress(httpx2.HTTPError, ValueError):
                async with self._http.sse(f"/v1/events?kinds={','.join(kinds)}") as events:
                    events.response.raise_for_status()
                    self._subscriptions.announce_all()  # For what changed while we were away.
                    self._is_following.set()
                    async for event in events:
                        if event.event in kinds:
                            session_id = json.loads(event.data).get("session_id")
                            self._subscriptions.announce(event.event, session_id)
            await asyncio.sleep(_RECONNECT_SECONDS)

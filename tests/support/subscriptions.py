"""One way to subscribe for both generations of MCP."""

import asyncio
import warnings
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from urllib.parse import quote

from mcp import types

from tests.support.processes import eventually
from tests.support.service import ANGRY

MODES = ["auto", "legacy"]


class Heard(list):
    """The URIs that a client was notified of, in order."""

    async def handle(self, message):
        if isinstance(message, types.ResourceUpdatedNotification):
            self.append(message.params.uri)

    async def all_of(self, *uris):
        await eventually(lambda: set(uris) <= set(self), interval=0.01)


@asynccontextmanager
async def subscribed(connect, mode, uris):
    """`connect(**options)` opens a client. Yields it, and what it hears."""
    heard = Heard()
    async with AsyncExitStack() as stack:
        handler = heard.handle if mode == "legacy" else None
        client = await stack.enter_async_context(connect(mode=mode, message_handler=handler))
        if mode == "legacy":
            with warnings.catch_warnings(action="ignore"):
                for uri in uris:
                    await client.subscribe_resource(uri)
        else:
            events = await stack.enter_async_context(client.listen(resource_subscriptions=uris))

            async def follow():
                async for event in events:
                    heard.append(event.uri)

            stack.callback(asyncio.create_task(follow()).cancel)
        yield client, heard


@contextmanager
def stalled_clients(service, uris=()):
    """A subscriber and a follower of events, both sent more than the sockets on the way hold."""
    filler, version = "🧱" * 250, "2026-07-28"
    params = {
        "notifications": {
            "resourceSubscriptions": [f"sentiment://sessions/{quote(filler)}/state", *uris]
        },
        "_meta": {types.PROTOCOL_VERSION_META_KEY: version, types.CLIENT_CAPABILITIES_META_KEY: {}},
    }
    request = {"jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen", "params": params}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": request["method"]}
    with (
        service.http.stream("POST", "/mcp", json=request, headers=headers) as subscriber,
        service.http.stream("GET", "/v1/events"),
    ):
        assert subscriber.headers["Content-Type"] == "text/event-stream"
        for _ in range(1000):
            service.push(ANGRY, filler)
            service.http.delete(f"/v1/sessions/{quote(filler)}")
        yield

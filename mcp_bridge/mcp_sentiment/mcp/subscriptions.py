"""Resource subscriptions, for both generations of the protocol.

A notification says only that a resource changed, so a subscriber's backlog is a set of URIs.
It cannot outgrow the subscription, and a stalled client holds up nothing but its own sender.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any
from weakref import WeakValueDictionary

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.shared.subscriptions import (
    SUBSCRIPTION_ID_META_KEY,
    ResourceUpdated,
    event_to_notification,
)

from mcp_sentiment.mcp.uris import Resource, require_resource, resource_at
from sentiment_streams.limits import MAX_STREAMS, MAX_SUBSCRIPTIONS

Context = ServerRequestContext[Any, Any]

_VIEWS_CHANGED_BY = {
    "state": ("state", "signals"),
    "strategy": ("strategy",),
    "config": ("config",),
}


class _Subscriber:
    def __init__(self) -> None:
        self.resources: dict[str, Resource] = {}
        """By URI, as the client spelt it: it matches notifications by the exact string."""
        self._changed: dict[str, None] = {}
        self._wake = asyncio.Event()
        self._closed = False

    def notify(self, uri: str) -> None:
        self._changed[uri] = None
        self._wake.set()

    def close(self) -> None:
        self._closed = True
        self._wake.set()

    async def changes(self) -> AsyncIterator[str]:
        while not self._closed:
            await self._wake.wait()
            self._wake.clear()
            changed, self._changed = self._changed, {}
            for uri in changed:
                if uri in self.resources:
                    yield uri


class Subscriptions:
    def __init__(self, before_subscribing: Callable[[], Awaitable[None]] | None = None) -> None:
        self._before_subscribing = before_subscribing
        self._subscribers: set[_Subscriber] = set()
        self._by_resource: dict[tuple[str, str | None], set[tuple[_Subscriber, str]]] = {}
        self._count = 0
        self._streams: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    def __len__(self) -> int:
        return self._count

    def serve_on(self, server: Server[Any]) -> None:
        handle = server.add_request_handler
        handle("subscriptions/listen", types.SubscriptionsListenRequestParams, self._listen)
        handle("resources/subscribe", types.SubscribeRequestParams, self._subscribe)
        handle("resources/unsubscribe", types.UnsubscribeRequestParams, self._unsubscribe)

    def announce(self, kind: str, session_id: str | None) -> None:
        """Notify whoever subscribes to a resource that this kind of event changes."""
        for view in _VIEWS_CHANGED_BY[kind]:
            for subscriber, uri in self._by_resource.get((view, session_id), ()):
                subscriber.notify(uri)

    def announce_all(self) -> None:
        for subscriber in self._subscribers:
            for uri in subscriber.resources:
                subscriber.notify(uri)

    def close(self) -> None:
        for subscriber in self._subscribers:
            subscriber.close()

    def stream_of(self, mcp_session_id: str) -> asyncio.Event:
        """Set while an older HTTP client has its stream open. The SDK drops what is sent before."""
        return self._streams.setdefault(mcp_session_id, asyncio.Event())

    async def _listen(
        self, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        """From 2026-07-28: one request, whose response is the stream."""
        asked = params.notifications
        self._check_room(len(asked.resource_subscriptions or ()))
        meta: dict[str, Any] = {SUBSCRIPTION_ID_META_KEY: context.request_id}
        subscriber = self._admit()
        try:
            for uri in asked.resource_subscriptions or ():
                if resource := resource_at(uri):
                    self._add(subscriber, uri, resource)
            await self._prepare()
            honored = asked.model_copy(
                update={"resource_subscriptions": list(subscriber.resources) or None}
            )
            acknowledgement = types.SubscriptionsAcknowledgedNotification(
                params=types.SubscriptionsAcknowledgedNotificationParams(
                    notifications=honored, _meta=meta
                )
            )
            await context.session.send_notification(acknowledgement, context.request_id)
            async for uri in subscriber.changes():
                notification = event_to_notification(ResourceUpdated(uri), meta)
                await context.session.send_notification(notification, context.request_id)
        finally:
            self._dismiss(subscriber)
        return types.SubscriptionsListenResult(_meta=meta)

    async def _subscribe(
        self, context: Context, params: types.SubscribeRequestParams
    ) -> types.EmptyResult:
        """Before 2026-07-28: one request a URI, and notifications on the connection."""
        resource = require_resource(params.uri)
        await self._prepare()
        self._add(self._subscriber_on(context), params.uri, resource)
        return types.EmptyResult()

    async def _unsubscribe(
        self, context: Context, params: types.UnsubscribeRequestParams
    ) -> types.EmptyResult:
        self._remove(self._subscriber_on(context), params.uri)
        return types.EmptyResult()

    def _subscriber_on(self, context: Context) -> _Subscriber:
        # The SDK has no public name for the connection, the one thing that outlives a request.
        connection = context.session._connection
        if "subscriber" not in connection.state:
            admitted = connection.state["subscriber"] = self._admit()
            stream = self.stream_of(connection.session_id) if connection.session_id else None

            async def send_changes() -> None:
                async for uri in admitted.changes():
                    if stream:
                        await stream.wait()
                    await connection.send_resource_updated(uri)

            connection.exit_stack.callback(self._dismiss, admitted)
            connection.exit_stack.callback(asyncio.create_task(send_changes()).cancel)
        subscriber: _Subscriber = connection.state["subscriber"]
        return subscriber

    async def _prepare(self) -> None:
        if self._before_subscribing:
            await self._before_subscribing()

    def _check_room(self, wanted: int) -> None:
        if self._count + wanted > MAX_SUBSCRIPTIONS:
            message = f"That is over the limit of {MAX_SUBSCRIPTIONS:,} subscriptions."
            raise MCPError(types.INVALID_PARAMS, message)

    def _admit(self) -> _Subscriber:
        if len(self._subscribers) >= MAX_STREAMS:
            message = f"The limit of {MAX_STREAMS:,} subscribed clients is reached."
            raise MCPError(types.INTERNAL_ERROR, message)
        subscriber = _Subscriber()
        self._subscribers.add(subscriber)
        return subscriber

    def _dismiss(self, subscriber: _Subscriber) -> None:
        for uri in list(subscriber.resources):
            self._remove(subscriber, uri)
        self._subscribers.discard(subscriber)

    def _add(self, subscriber: _Subscriber, uri: str, resource: Resource) -> None:
        if uri not in subscriber.resources:
            self._check_room(1)
            subscriber.resources[uri] = resource
            self._by_resource.setdefault(resource, set()).add((subscriber, uri))
            self._count += 1

    def _remove(self, subscriber: _Subscriber, uri: str) -> None:
        if resource := subscriber.resources.pop(uri, None):
            self._by_resource[resource].remove((subscriber, uri))
            if not self._by_resource[resource]:
                del self._by_resource[resource]
            self._count -= 1

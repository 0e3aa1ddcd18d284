"""Resource subscriptions, for both generations of the protocol.

A notification says only that a resource changed, so a subscriber's backlog holds each URI once.
It cannot outgrow the subscription, and a stalled client holds up nothing but its own sender.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakValueDictionary

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import ListenHandler, ResourceUpdated

from mcp_sentiment.mcp.uris import Resource, require_resource, resource_at
from sentiment_streams.limits import MAX_STREAMS, MAX_SUBSCRIPTIONS

Context = ServerRequestContext[Any, Any]

_VIEWS_CHANGED_BY = {
    "state": ("state", "signals"),
    "strategy": ("strategy",),
    "config": ("config",),
}


class _Subscriber:
    """One client's resources, and the SDK's `SubscriptionBus` for them."""

    def __init__(self) -> None:
        self.resources: dict[str, Resource] = {}
        """By URI, as the client spelt it: it matches notifications by the exact string."""
        self.unsent: set[str] = set()
        self._deliver: Callable[[ResourceUpdated], None] | None = None

    def subscribe(self, listener: Callable[[ResourceUpdated], None]) -> Callable[[], None]:
        self._deliver = listener
        return lambda: None

    def notify(self, uri: str) -> None:
        if self._deliver and uri not in self.unsent:
            self.unsent.add(uri)
            self._deliver(ResourceUpdated(uri))


@dataclass
class _NotingSession:
    """Notes what a listen stream sends, since the SDK would not merge a slow client's changes."""

    session: ServerSession
    subscriber: _Subscriber

    async def send_notification(self, notification: Any, related_request_id: Any) -> None:
        self.subscriber.unsent.discard(getattr(notification.params, "uri", ""))
        await self.session.send_notification(notification, related_request_id)


class Subscriptions:
    def __init__(self, before_subscribing: Callable[[], Awaitable[None]] | None = None) -> None:
        self._before_subscribing = before_subscribing
        self._subscribers: set[_Subscriber] = set()
        self._by_resource: dict[tuple[str, str | None], set[tuple[_Subscriber, str]]] = {}
        self._count = 0
        self._listens: set[ListenHandler] = set()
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
        for listen in self._listens:
            listen.close()

    def stream_of(self, mcp_session_id: str) -> asyncio.Event:
        """Set while an older HTTP client has its stream open. The SDK drops what is sent before."""
        return self._streams.setdefault(mcp_session_id, asyncio.Event())

    async def _listen(
        self, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        """From 2026-07-28: one request, whose response is the stream."""
        asked = params.notifications.resource_subscriptions or []
        self._check_room(len(asked))
        await self._prepare()
        subscriber: Any = self._admit()
        listen = ListenHandler(subscriber, max_buffered_events=len(asked))
        self._listens.add(listen)
        try:
            for uri in asked:
                if resource := resource_at(uri):
                    self._add(subscriber, uri, resource)
            params.notifications.resource_subscriptions = list(subscriber.resources)
            session: Any = _NotingSession(context.session, subscriber)
            return await listen(replace(context, session=session), params)
        finally:
            self._listens.remove(listen)
            self._dismiss(subscriber)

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

            changes = asyncio.Queue[ResourceUpdated]()
            admitted.subscribe(changes.put_nowait)

            async def send_changes() -> None:
                while uri := (await changes.get()).uri:
                    if stream:
                        await stream.wait()
                    admitted.unsent.discard(uri)
                    if uri in admitted.resources:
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

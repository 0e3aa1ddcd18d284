"""Resource subscriptions, for both generations of the protocol.

A notification says only that a resource changed, so a subscriber's backlog holds each URI once.
It cannot outgrow the subscription, and a stalled client holds up nothing but its own sender.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import ListenHandler, ResourceUpdated

from mcp_sentiment.mcp.older_clients import OlderClient, older_client_of
from mcp_sentiment.mcp.uris import Resource, refuse_wildcard, require_resource, resource_at
from sentiment_streams.limits import MAX_SUBSCRIPTIONS

Context = ServerRequestContext[Any, Any]

_VIEWS_CHANGED_BY = {
    "state": ("state", "signals"),
    "strategy": ("strategy",),
    "config": ("config",),
}


class _Subscriber:
    """One client's resources, and the SDK's `SubscriptionBus` for them."""

    def __init__(self, older_client: OlderClient | None = None) -> None:
        self.older_client = older_client
        self.resources: dict[str, Resource] = {}
        """By URI, as the client spelt it: it matches notifications by the exact string."""
        self.unsent: set[str] = set()
        self._deliver: Callable[[ResourceUpdated], None] | None = None

    @property
    def is_absent(self) -> bool:
        return bool(self.older_client and not self.older_client.has_stream.is_set())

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
        self._subscribers: dict[_Subscriber, None] = {}
        self._by_resource: dict[tuple[str, str | None], set[tuple[_Subscriber, str]]] = {}
        self._count = 0
        self._listens: set[ListenHandler] = set()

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

    async def _listen(
        self, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        """From 2026-07-28: one request, whose response is the stream."""
        asked = params.notifications.resource_subscriptions or []
        await self._prepare(asked)
        subscriber: Any = _Subscriber()
        self._subscribers[subscriber] = None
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
        subscriber = self._subscriber_on(context)
        if params.uri not in subscriber.resources:
            resource = require_resource(params.uri)
            await self._prepare([params.uri], subscriber)
            self._add(subscriber, params.uri, resource)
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
            older_client = older_client_of(context.request)
            admitted = connection.state["subscriber"] = _Subscriber(older_client)
            self._subscribers[admitted] = None
            changes = asyncio.Queue[ResourceUpdated]()
            admitted.subscribe(changes.put_nowait)

            async def send_changes() -> None:
                while uri := (await changes.get()).uri:
                    if older_client:
                        await older_client.has_stream.wait()
                    admitted.unsent.discard(uri)
                    if uri in admitted.resources:
                        await connection.send_resource_updated(uri)

            connection.exit_stack.callback(self._dismiss, admitted)
            connection.exit_stack.callback(asyncio.create_task(send_changes()).cancel)
        subscriber: _Subscriber = connection.state["subscriber"]
        return subscriber

    async def _prepare(self, uris: list[str], asker: _Subscriber | None = None) -> None:
        for uri in uris:
            refuse_wildcard(uri)
        if self._before_subscribing:
            await self._before_subscribing()
        while self._count + len(uris) > MAX_SUBSCRIPTIONS:
            absent = (each for each in self._subscribers if each.is_absent and each is not asker)
            if len(uris) > MAX_SUBSCRIPTIONS or not (oldest := next(absent, None)):
                message = f"That is over the limit of {MAX_SUBSCRIPTIONS:,} subscriptions."
                raise MCPError(types.INVALID_PARAMS, message)
            self._dismiss(oldest)
            assert oldest.older_client
            await oldest.older_client.end_session()

    def _dismiss(self, subscriber: _Subscriber) -> None:
        for uri in list(subscriber.resources):
            self._remove(subscriber, uri)
        self._subscribers.pop(subscriber, None)

    def _add(self, subscriber: _Subscriber, uri: str, resource: Resource) -> None:
        if uri not in subscriber.resources:
            subscriber.resources[uri] = resource
            self._by_resource.setdefault(resource, set()).add((subscriber, uri))
            self._count += 1

    def _remove(self, subscriber: _Subscriber, uri: str) -> None:
        if resource := subscriber.resources.pop(uri, None):
            self._by_resource[resource].remove((subscriber, uri))
            if not self._by_resource[resource]:
                del self._by_resource[resource]
            self._count -= 1

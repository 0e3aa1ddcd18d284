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
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.subscriptions import ListenHandler, ResourceUpdated

from mcp_sentiment.core.chats import FindChat, caller_of
from mcp_sentiment.mcp.errors import protocol_errors
from mcp_sentiment.mcp.resources import (
    Resource,
    means_own_chat,
    parse_uri,
    refuse_wildcard,
    require_resource,
)
from sentiment_streams.limits import MAX_SUBSCRIPTIONS

Context = ServerRequestContext[Any, Any]

VIEWS_CHANGED_BY = {
    "state": ("state", "signals"),
    "strategy": ("strategy",),
    "config": ("config",),
}
_CURRENT_CHAT = ""
"""Stands for whichever chat the host is running. No session has this id."""


class _Subscriber:
    """One client's resources, and the SDK's `SubscriptionBus` for them."""

    def __init__(self) -> None:
        self.resources: dict[str, Resource] = {}
        """By URI as the client wrote it, because it matches notifications by the exact string."""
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
class _TrackedSession:
    """Marks each URI as sent when it goes out, so that until then its changes can be merged."""

    session: ServerSession
    subscriber: _Subscriber

    async def send_notification(self, notification: Any, related_request_id: Any) -> None:
        self.subscriber.unsent.discard(getattr(notification.params, "uri", ""))
        await self.session.send_notification(notification, related_request_id)


class Subscriptions:
    def __init__(
        self,
        before_subscribing: Callable[[], Awaitable[None]] | None = None,
        client: str | None = None,
        find_chat: FindChat | None = None,
    ) -> None:
        """`client` and `find_chat` describe the one client of a stdio server."""
        self._before_subscribing = before_subscribing
        self._client, self._find_chat = client, find_chat
        self._current_chat: str | None = None
        self._subscribers: set[_Subscriber] = set()
        self._by_resource: dict[tuple[str, str | None], set[tuple[_Subscriber, str]]] = {}
        self._count = 0
        self._listens: set[ListenHandler] = set()
        self._open_streams = WeakValueDictionary[str, asyncio.Event]()

    def __len__(self) -> int:
        return self._count

    def serve_on(self, server: Server[Any]) -> None:
        handle = server.add_request_handler
        handle("subscriptions/listen", types.SubscriptionsListenRequestParams, self._listen)
        handle("resources/subscribe", types.SubscribeRequestParams, self._subscribe)
        handle("resources/unsubscribe", types.UnsubscribeRequestParams, self._unsubscribe)

    def announce(self, kind: str, session_id: str | None) -> None:
        """Notify whoever subscribes to a resource that this kind of event changes."""
        self._notify(kind, session_id)
        self._follow_host()
        if session_id and session_id == self._current_chat:
            self._notify(kind, _CURRENT_CHAT)

    def announce_all(self) -> None:
        for subscriber in self._subscribers:
            for uri in subscriber.resources:
                subscriber.notify(uri)

    def stream_is_open(self, mcp_session_id: str) -> asyncio.Event:
        """Set while an older HTTP client has its stream open. The SDK drops what is sent before."""
        return self._open_streams.setdefault(mcp_session_id, asyncio.Event())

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
        self._subscribers.add(subscriber)
        listen = ListenHandler(subscriber, max_buffered_events=len(asked))
        self._listens.add(listen)
        try:
            for uri in asked:
                if resource := parse_uri(uri):
                    self._add(subscriber, uri, self._as_read(context, uri, resource))
            params.notifications.resource_subscriptions = list(subscriber.resources)
            session: Any = _TrackedSession(context.session, subscriber)
            return await listen(replace(context, session=session), params)
        finally:
            self._listens.remove(listen)
            self._remove_subscriber(subscriber)

    async def _subscribe(
        self, context: Context, params: types.SubscribeRequestParams
    ) -> types.EmptyResult:
        """Before 2026-07-28: one request a URI, and notifications on the connection."""
        subscriber = self._subscriber_on(context)
        resource = self._as_read(context, params.uri, require_resource(params.uri))
        if subscriber.resources.get(params.uri) != resource:
            self._remove(subscriber, params.uri)
            await self._prepare([params.uri])
            self._add(subscriber, params.uri, resource)
        return types.EmptyResult()

    async def _unsubscribe(
        self, context: Context, params: types.UnsubscribeRequestParams
    ) -> types.EmptyResult:
        self._remove(self._subscriber_on(context), params.uri)
        return types.EmptyResult()

    def _as_read(self, context: Context, uri: str, resource: Resource) -> Resource:
        """The resource in the session that this caller's reads of `uri` reach."""
        with protocol_errors():
            caller = caller_of(context.request, context.params)
            if not means_own_chat(uri, caller._replace(client=caller.client or self._client)):
                return resource
            if caller.chat or not self._find_chat:
                return resource._replace(session_id=caller.named_chat())
        # A host subscribes as it starts, perhaps before its first chat, and then changes chats.
        self._follow_host()
        return resource._replace(session_id=_CURRENT_CHAT)

    def _follow_host(self) -> None:
        if self._find_chat and (chat := self._find_chat()) != self._current_chat:
            self._current_chat = chat
            for kind in VIEWS_CHANGED_BY:
                self._notify(kind, _CURRENT_CHAT)

    def _notify(self, kind: str, session_id: str | None) -> None:
        for view in VIEWS_CHANGED_BY.get(kind, ()):
            for subscriber, uri in self._by_resource.get((view, session_id), ()):
                subscriber.notify(uri)

    def _subscriber_on(self, context: Context) -> _Subscriber:
        # The SDK has no public name for the connection, the one thing that outlives a request.
        connection = context.session._connection
        if "subscriber" not in connection.state:
            added = connection.state["subscriber"] = _Subscriber()
            self._subscribers.add(added)
            changes = asyncio.Queue[ResourceUpdated]()
            added.subscribe(changes.put_nowait)

            async def send_changes() -> None:
                while uri := (await changes.get()).uri:
                    if request := context.request:
                        await self.stream_is_open(request.headers[MCP_SESSION_ID_HEADER]).wait()
                    added.unsent.discard(uri)
                    if uri in added.resources:
                        await connection.send_resource_updated(uri)

            connection.exit_stack.callback(self._remove_subscriber, added)
            connection.exit_stack.callback(asyncio.create_task(send_changes()).cancel)
        subscriber: _Subscriber = connection.state["subscriber"]
        return subscriber

    async def _prepare(self, uris: list[str]) -> None:
        for uri in uris:
            refuse_wildcard(uri)
        if self._before_subscribing:
            await self._before_subscribing()
        if self._count + len(uris) > MAX_SUBSCRIPTIONS:
            message = f"That is over the limit of {MAX_SUBSCRIPTIONS:,} subscriptions."
            raise MCPError(types.INVALID_PARAMS, message)

    def _remove_subscriber(self, subscriber: _Subscriber) -> None:
        for uri in list(subscriber.resources):
            self._remove(subscriber, uri)
        self._subscribers.discard(subscriber)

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

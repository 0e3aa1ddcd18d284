"""A route for each host's hook. Whatever goes wrong, the prompt goes on without a hint."""

import logging
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any

from fastapi import APIRouter, Request

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.chats import client_of
from mcp_sentiment.core.hosts import HOSTS, Host
from mcp_sentiment.hooks.hosted_chat import ChatMemory, HostedChat
from sentiment_engine.authorship.host_marks import marked_as_machine
from sentiment_streams.errors import Refused
from sentiment_streams.records import decode_json, parse_session_id

_REMEMBERED_CHATS = 10_000

_logger = logging.getLogger(__name__)


def hook_router(bridge: Bridge) -> APIRouter:
    @lru_cache(maxsize=_REMEMBERED_CHATS)
    def memory_of(session_id: str) -> ChatMemory:
        return ChatMemory()

    async def handle(host: Host, request: Request) -> str:
        fields = decode_json(await request.body())
        if not isinstance(fields, dict):
            raise Refused("The body must be a JSON object.")
        session_id = parse_session_id(fields.get(host.session_field))
        if host.event_of(fields) == host.prompt_event and (client := client_of(request)):
            bridge.chats.note_prompt(client, session_id)
        if marked_as_machine(fields) or host.is_from_another_program(fields):
            return ""
        return await HostedChat(bridge, host, session_id, memory_of(session_id)).handle(fields)

    def route_of(host: Host) -> Callable[[Request], Awaitable[dict[str, Any]]]:
        async def hook(request: Request) -> dict[str, Any]:
            try:
                return host.output(await handle(host, request))
            except Refused as refusal:
                _logger.warning("A hook's input was skipped: %s", refusal)
                return host.output("")

        return hook

    router = APIRouter()
    for host in HOSTS.values():
        summary = f"Take an event of {host.title}'s hook, and give a prompt its hint"
        name = f"{host.name}_hook".replace("-", "_")
        router.post(f"/v1/hooks/{host.name}", name=name, summary=summary)(route_of(host))
    return router

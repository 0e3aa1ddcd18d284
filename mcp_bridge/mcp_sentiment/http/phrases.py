"""The routes that teach, list and forget phrases."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Request

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.http.parameters import StrictRoute, TheBridge, fields_in_body, takes_body
from sentiment_streams.errors import Refused
from sentiment_streams.records import parse
from sentiment_streams.sessions.taught_phrases import (
    TaughtPhrase,
    from_pattern,
    pattern_name,
    to_pattern,
)

router = APIRouter(route_class=StrictRoute)


@dataclass
class NewPhrase:
    phrase: str
    """Literal text."""
    mood: str
    """A mood, or an everyday word for one."""


@router.post("/v1/phrases", openapi_extra=takes_body(NewPhrase))
async def teach_phrase(bridge: TheBridge, request: Request) -> TaughtPhrase:
    """Teach what a phrase means, in every session. Teaching it again replaces its mood."""
    new = parse(NewPhrase, await fields_in_body(request))
    pattern = to_pattern(new.phrase, new.mood)
    await bridge.runtime.register_pattern(pattern)
    bridge.announce_changed_patterns()
    return _taught(bridge, new.phrase)


@router.get("/v1/phrases")
async def list_phrases(bridge: TheBridge) -> dict[Literal["phrases"], list[TaughtPhrase]]:
    """List the taught phrases, oldest first."""
    return {"phrases": list(filter(None, map(from_pattern, bridge.runtime.patterns())))}


@router.delete("/v1/phrases")
async def forget_phrase(bridge: TheBridge, phrase: str) -> TaughtPhrase:
    """Forget a taught phrase."""
    forgotten = _taught(bridge, phrase)
    await bridge.runtime.remove_pattern(pattern_name(phrase))
    bridge.announce_changed_patterns()
    return forgotten


def _taught(bridge: Bridge, phrase: str) -> TaughtPhrase:
    name = pattern_name(phrase)
    for pattern in bridge.runtime.patterns():
        if pattern.name == name and (taught := from_pattern(pattern)):
            return taught
    raise Refused("phrase: it is not among the taught phrases")

"""The resources and their URIs: three views of each session, and the configuration."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from mcp import MCPError, types

from mcp_sentiment.core.answers import state_answer, strategy_answer
from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.chats import Caller
from sentiment_engine import DEFAULT_SESSION
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_ID_LENGTH
from sentiment_streams.records import parse_session_id

CONFIG_URI = "sentiment://config"
_LONGEST_ENCODED_ID = MAX_ID_LENGTH * len("%F0%9F%8E%89")
_SESSION_URI = re.compile(
    rf"sentiment://(?:sessions/(.{{1,{_LONGEST_ENCODED_ID}}})/)?(state|strategy|signals)", re.DOTALL
)
_WILDCARD = re.compile(r"\*|\{session_id\}")

MEDIA_TYPE = "application/json"
_VIEWS = {
    "state": "The person's estimated state",
    "strategy": "How to answer this turn",
    "signals": "Each extractor's score and evidence",
}
_SHORT_URIS = frozenset(f"sentiment://{view}" for view in _VIEWS)
"""Those that name no session."""

RESOURCES = [
    *(
        types.Resource(
            uri=f"sentiment://{view}",
            name=view,
            description=f"{description}, in session main or in a coding assistant's own chat.",
            mime_type=MEDIA_TYPE,
        )
        for view, description in _VIEWS.items()
    ),
    types.Resource(
        uri=CONFIG_URI,
        name="config",
        description="The active extractors, the window's settings and the thresholds.",
        mime_type=MEDIA_TYPE,
    ),
]
TEMPLATES = [
    types.ResourceTemplate(
        uri_template=f"sentiment://sessions/{{session_id}}/{view}",
        name=f"session-{view}",
        description=f"{description}, in one session.",
        mime_type=MEDIA_TYPE,
    )
    for view, description in _VIEWS.items()
]


class Resource(NamedTuple):
    view: str
    session_id: str | None
    """`None` for the config, which belongs to no session."""


def parse_uri(uri: str) -> Resource | None:
    """Clients differ in which characters of a session id they percent-encode."""
    if uri == CONFIG_URI:
        return Resource("config", None)
    if not (match := _SESSION_URI.fullmatch(uri)):
        return None
    try:
        session_id = unquote(match[1] or DEFAULT_SESSION, errors="strict")
        return Resource(match[2], parse_session_id(session_id))
    except (Refused, UnicodeDecodeError):
        return None


def means_own_chat(uri: str, caller: Caller) -> bool:
    """For a coding assistant's chat, `main` is somebody else's session."""
    return caller.is_from_setup and uri in _SHORT_URIS


def refuse_wildcard(uri: str) -> None:
    """A wildcard would be taken for a session's id, so its subscriber would never be notified."""
    if _WILDCARD.search(uri):
        raise MCPError(
            types.INVALID_PARAMS,
            "A subscription takes no wildcard. Name each session, or follow them all at "
            "/v1/events. A * that is part of an id is spelt %2A.",
        )


def require_resource(uri: str) -> Resource:
    if resource := parse_uri(uri):
        return resource
    raise MCPError(
        types.INVALID_PARAMS,
        f"No such resource. There are {CONFIG_URI}, sentiment://VIEW and "
        f"sentiment://sessions/SESSION_ID/VIEW, where VIEW is state, strategy or signals.",
        {"uri": uri[:_LONGEST_ENCODED_ID]},
    )


async def read(bridge: Bridge, resource: Resource) -> object:
    if resource.session_id is None:
        return _config(bridge)
    reading = await bridge.runtime.read(resource.session_id)
    match resource.view:
        case "state":
            return state_answer(reading.state, resource.session_id)
        case "strategy":
            return strategy_answer(reading, resource.session_id)
        case _:
            return {"session_id": resource.session_id, "signals": reading.state.signals}


def _config(bridge: Bridge) -> dict[str, Any]:
    engine = bridge.runtime.engine
    config = engine.config
    return {
        "extractors": list(engine.extractor_names),
        "patterns": bridge.runtime.patterns(),
        "window": {
            "max_messages": config.max_messages,
            "max_age_ms": config.max_age_ms,
            "decay_factor": config.decay_factor,
            "half_life_ms": config.half_life_ms,
        },
        "timezone": config.timezone,
        "thresholds": engine.thresholds,
    }

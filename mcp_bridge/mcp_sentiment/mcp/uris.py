"""The URIs of our resources. Clients spell one session id in many ways, encoded or not."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from mcp import MCPError
from mcp.types import INVALID_PARAMS

from sentiment_engine import DEFAULT_SESSION
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_ID_LENGTH
from sentiment_streams.records import parse_session_id

CONFIG_URI = "sentiment://config"
_LONGEST_SPELLING = MAX_ID_LENGTH * len("%F0%9F%8E%89")
_SESSION_URI = re.compile(
    rf"sentiment://(?:sessions/(.{{1,{_LONGEST_SPELLING}}})/)?(state|strategy|signals)", re.DOTALL
)
_WILDCARD = re.compile(r"\*|\{session_id\}")


class Resource(NamedTuple):
    view: str
    session_id: str | None
    """`None` for the config, which belongs to no session."""


def resource_at(uri: str) -> Resource | None:
    if uri == CONFIG_URI:
        return Resource("config", None)
    if not (match := _SESSION_URI.fullmatch(uri)):
        return None
    try:
        session_id = unquote(match[1] or DEFAULT_SESSION, errors="strict")
        return Resource(match[2], parse_session_id(session_id))
    except (Refused, UnicodeDecodeError):
        return None


def refuse_wildcard(uri: str) -> None:
    """It would be taken for one session's id, and never be notified."""
    if _WILDCARD.search(uri):
        raise MCPError(
            INVALID_PARAMS,
            "A subscription takes no wildcard. Name each session, or follow them all at "
            "/v1/events. A * that is part of an id is spelt %2A.",
        )


def require_resource(uri: str) -> Resource:
    if resource := resource_at(uri):
        return resource
    raise MCPError(
        INVALID_PARAMS,
        f"No such resource. There are {CONFIG_URI}, sentiment://VIEW and "
        f"sentiment://sessions/SESSION_ID/VIEW, where VIEW is state, strategy or signals.",
        {"uri": uri[:_LONGEST_SPELLING]},
    )

"""An HTTP operation, declared once for both the router and the OpenAPI description."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.requests import Request

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.http.responses import JSON


@dataclass
class NoQuery:
    pass


@dataclass(frozen=True, slots=True)
class Endpoint:
    method: str
    path: str
    handler: Callable[[Bridge, Request], Awaitable[object]]
    """Returns a response, or a value to send as JSON. Its docstring describes the operation."""
    answer: object
    """The type of a successful answer."""
    body: object = None
    query: type = NoQuery
    """A dataclass of the query parameters. Any other parameter is refused."""
    media_type: str = JSON

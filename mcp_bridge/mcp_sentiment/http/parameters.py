"""Reads and checks a request's path, query and body."""

from collections.abc import Callable, Coroutine, Iterable
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.convertors import PathConvertor, register_url_convertor

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.inputs import refuse_misspelt, refuse_unknown
from mcp_sentiment.core.schemas import Json, schema_of
from sentiment_streams.errors import Refused
from sentiment_streams.records import decode_json
from sentiment_streams.records.fields import SessionId

_REPEATABLE_PARAMETERS = {"label"}


class _AnyText(PathConvertor):
    """An id may hold slashes and line breaks, and paths arrive decoded."""

    regex = "(?s:.*)"


register_url_convertor("any_text", _AnyText())


async def bridge_of(request: Request) -> Bridge:
    bridge: Bridge = request.app.state.bridge
    return bridge


async def _session_in_path(request: Request, session_id: SessionId) -> str:
    try:
        # The router replaces invalid bytes, which would turn different ids into the same one.
        unquote_to_bytes(request.scope["raw_path"]).decode()
    except UnicodeDecodeError:
        raise Refused("session_id: must be percent-encoded UTF-8") from None
    return session_id


TheBridge = Annotated[Bridge, Depends(bridge_of)]
SessionInPath = Annotated[str, Depends(_session_in_path)]


async def fields_in_body(request: Request) -> Json:
    """Read JSON whatever the Content-Type, because `curl -d` labels it as a form."""
    fields = decode_json(await request.body())
    if not isinstance(fields, dict):
        raise Refused("The body must be a JSON object.")
    refuse_misspelt(fields)
    return fields


def takes_body(shape: Any) -> Json:
    """The OpenAPI description of a body that `fields_in_body` reads."""
    content = {"application/json": {"schema": schema_of(shape, "validation")}}
    return {"requestBody": {"required": True, "content": content}}


def parse_labels(pairs: Iterable[str]) -> dict[str, str]:
    """Read `tenant=acme`, or `tenant:acme`, which needs no escape in a query."""
    labels: dict[str, str] = {}
    for pair in pairs:
        name, _, value = pair.partition("=" if "=" in pair else ":")
        if not (name and value):
            raise Refused("label: must be NAME=VALUE, such as tenant=acme")
        if labels.setdefault(name, value) != value:
            raise Refused("label: one name has two values, and a session must match every label")
    return labels


class StrictRoute(APIRoute):
    """Refuses unknown and repeated query parameters, which FastAPI would silently ignore."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        known = [parameter.alias for parameter in self.dependant.query_params]

        async def check_and_handle(request: Request) -> Response:
            refuse_unknown(request.query_params, known)
            for name in request.query_params.keys() - _REPEATABLE_PARAMETERS:
                if len(request.query_params.getlist(name)) > 1:
                    raise Refused(f"{name}: is given twice, and takes one value")
            return await handle(request)

        return check_and_handle

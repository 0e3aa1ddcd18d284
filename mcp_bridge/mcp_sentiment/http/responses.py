"""JSON answers, and the status of each kind of error."""

from collections.abc import Mapping
from typing import NotRequired

import orjson
from starlette.responses import Response
from typing_extensions import TypedDict

from sentiment_streams.errors import NotCountedYet, Refused, TooLarge, Unavailable

JSON = "application/json"


class Error(TypedDict):
    error: str
    id: NotRequired[str]


def json_response(
    answer: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(orjson.dumps(answer), status, headers, JSON)


def error_response(message: str, status: int, headers: Mapping[str, str] | None = None) -> Response:
    # A message may name an unknown field, and a name may hold half of a surrogate pair.
    return json_response(Error(error=message.encode(errors="replace").decode()), status, headers)


def response_to(error: Refused | Unavailable) -> Response:
    if isinstance(error, NotCountedYet):
        return json_response(Error(error=str(error), id=error.message_id), status_of(error))
    return error_response(str(error), status_of(error))


def status_of(error: Refused | Unavailable) -> int:
    if isinstance(error, Refused):
        return 413 if isinstance(error, TooLarge) else 400
    return 504 if isinstance(error, NotCountedYet) else 503

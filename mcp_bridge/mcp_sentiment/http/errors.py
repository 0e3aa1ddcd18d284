"""Turns every error into `{"error": "..."}`, which names the cause and quotes no message."""

from collections.abc import Mapping
from typing import Any, NotRequired

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from typing_extensions import TypedDict

from mcp_sentiment.core.failures import REQUEST_TOO_LARGE, status_of
from sentiment_streams.errors import NotCountedYet, Refused, Unavailable
from sentiment_streams.records import describe_problem

_PLAINER_DETAILS = {
    404: "No such route. /openapi.json lists them.",
    413: REQUEST_TOO_LARGE,
}


class ErrorAnswer(TypedDict):
    error: str
    id: NotRequired[str]


def error_response(
    message: str, status: int, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    return JSONResponse(ErrorAnswer(error=message), status, headers)


async def _our_error(request: Request, error: Refused | Unavailable) -> JSONResponse:
    if isinstance(error, NotCountedYet):
        return JSONResponse(ErrorAnswer(error=str(error), id=error.message_id), status_of(error))
    return error_response(str(error), status_of(error))


async def _wrong_parameter(request: Request, error: RequestValidationError) -> JSONResponse:
    problem = error.errors()[0]
    _, *place = problem["loc"]  # It starts with `query`, `path` or `header`.
    return error_response(describe_problem(problem | {"loc": place}), 400)


async def _http_error(request: Request, error: HTTPException) -> JSONResponse:
    if error.status_code == 405:
        # Starlette would name the methods of only the first route with this path.
        methods = request.app.openapi()["paths"].get(request.scope["route"].path_format, ["get"])
        allowed = ", ".join(methods).upper()
        return error_response(f"This route takes {allowed}.", 405, {"Allow": allowed})
    message = _PLAINER_DETAILS.get(error.status_code, error.detail)
    return error_response(message, error.status_code, error.headers)


async def _client_disconnected(request: Request, error: ClientDisconnect) -> JSONResponse:
    return error_response("The body ended early.", 400)


ERROR_HANDLERS: dict[Any, Any] = {
    Refused: _our_error,
    Unavailable: _our_error,
    RequestValidationError: _wrong_parameter,
    HTTPException: _http_error,
    ClientDisconnect: _client_disconnected,
}

"""The OpenAPI description, made from the same declarations as the routes."""

import inspect
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from mcp_sentiment import VERSION
from mcp_sentiment.http.endpoint import Endpoint
from mcp_sentiment.http.guard import PROBES
from mcp_sentiment.http.responses import JSON, Error
from sentiment_streams.records.fields import SessionId

Schema = dict[str, Any]

_ERROR_STATUSES = (400, 401, 403, 413, 421, 503, 504)


def describe(endpoints: Sequence[Endpoint]) -> Schema:
    shapes: list[tuple[Any, JsonSchemaMode]] = [(Error, "serialization")]
    shapes += [(endpoint.answer, "serialization") for endpoint in endpoints]
    shapes += [(endpoint.body, "validation") for endpoint in endpoints if endpoint.body]
    by_mode, definitions = TypeAdapter.json_schemas(
        [(shape, mode, TypeAdapter(shape)) for shape, mode in dict.fromkeys(shapes)],
        ref_template="#/components/schemas/{model}",
    )
    schemas = {shape: schema for (shape, _), schema in by_mode.items()}
    paths: Schema = {}
    for endpoint in endpoints:
        operation = _operation(endpoint, schemas)
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Sentiment Archaeology", "version": VERSION},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, schemas: dict[Any, Schema]) -> Schema:
    success = _response(200, schemas[endpoint.answer], endpoint.media_type)
    operation: Schema = {
        "operationId": endpoint.handler.__name__,
        "summary": inspect.getdoc(endpoint.handler),
        "parameters": _parameters(endpoint),
    }
    if endpoint.body:
        content = {JSON: {"schema": schemas[endpoint.body]}}
        operation["requestBody"] = {"required": endpoint.body is not Any, "content": content}
    if endpoint.path in PROBES:
        responses = {"200": success, "503": _response(503, schemas[endpoint.answer])}
        return operation | {"security": [], "responses": responses}
    errors = {str(status): _response(status, schemas[Error]) for status in _ERROR_STATUSES}
    return operation | {"responses": {"200": success, **errors}}


def _parameters(endpoint: Endpoint) -> list[Schema]:
    query = TypeAdapter[Any](endpoint.query).json_schema()["properties"]
    parameters = [{"name": name, "in": "query", "schema": query[name]} for name in query]
    if "{session_id}" in endpoint.path:
        schema = TypeAdapter(SessionId).json_schema()
        parameters.append({"name": "session_id", "in": "path", "required": True, "schema": schema})
    return parameters


def _response(status: int, schema: Schema, media_type: str = JSON) -> Schema:
    return {"description": HTTPStatus(status).phrase, "content": {media_type: {"schema": schema}}}

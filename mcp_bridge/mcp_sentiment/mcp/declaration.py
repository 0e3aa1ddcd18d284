"""How a function becomes an MCP tool: its docstring and types give the whole declaration."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from mcp import types
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.misspellings import refuse_misspelt, refuse_unknown
from sentiment_streams.records import check_nesting, parse

Schema = dict[str, Any]

READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
REPLACES = types.ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False
)


@dataclass(frozen=True)
class Tool:
    run: Callable[[Bridge, Any], Awaitable[object]]
    """Takes its arguments as one dataclass, and returns another."""
    annotations: types.ToolAnnotations
    allows_extra_fields: bool = False
    respell: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """Turns other accepted spellings of the arguments into the declared one."""
    follows_any_hook: bool = False
    """Whether, given no session, it uses `Bridge.session_to_explain`."""

    @cached_property
    def _arguments_type(self) -> type:
        shape: type = get_type_hints(self.run, include_extras=True)["arguments"]
        return shape

    @cached_property
    def input_schema(self) -> Schema:
        schema = _schema(self._arguments_type, "validation")
        schema.pop("description", None)
        # A record's tag is no argument, and the default session depends on who asks.
        schema["properties"].pop("type", None)
        schema["properties"].get("session_id", {}).pop("default", None)
        return schema | {"additionalProperties": self.allows_extra_fields}

    @cached_property
    def declaration(self) -> types.Tool:
        name = self.run.__name__
        return types.Tool(
            name=name,
            title=name.replace("_", " ").capitalize(),
            description=" ".join((inspect.getdoc(self.run) or "").split()),
            input_schema=self.input_schema,
            output_schema=_schema(get_type_hints(self.run)["return"], "serialization"),
            annotations=self.annotations,
        )

    async def call(self, bridge: Bridge, client: str | None, given: dict[str, Any]) -> object:
        check_nesting(given)
        given, known = self.respell(given), self.input_schema["properties"]
        if self.allows_extra_fields:
            refuse_misspelt(given)
        else:
            refuse_unknown(given, known)
        # Models send null for an argument that they mean to leave out.
        required = self.input_schema.get("required", ())
        given = {name: v for name, v in given.items() if v is not None or name in required}
        if "session_id" in known and "session_id" not in given:
            given["session_id"] = await self._session_for(bridge, client)
        return await self.run(bridge, parse(self._arguments_type, given))

    async def _session_for(self, bridge: Bridge, client: str | None) -> str:
        if self.follows_any_hook:
            return await bridge.session_to_explain(client)
        return bridge.default_session(client)


class _WithoutFieldTitles(GenerateJsonSchema):
    """A title that repeats the field's name only costs the model tokens."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _schema(shape: type, mode: JsonSchemaMode) -> Schema:
    schema = TypeAdapter[Any](shape).json_schema(mode=mode, schema_generator=_WithoutFieldTitles)
    definitions = schema.pop("$defs", {})

    # Some hosts cannot follow a reference, and others check one slowly.
    def inline(part: Any) -> Any:
        if isinstance(part, list):
            return [inline(item) for item in part]
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            return inline(definitions[part["$ref"].rpartition("/")[2]])
        return {key: inline(value) for key, value in part.items()}

    inlined: Schema = inline(schema)
    return inlined

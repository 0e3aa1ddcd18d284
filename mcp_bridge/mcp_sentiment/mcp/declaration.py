"""How a function becomes an MCP tool: its docstring and types give the whole declaration."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from mcp import types

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.misspellings import refuse_misspelt, refuse_unknown
from mcp_sentiment.core.pushes import without_nulls
from mcp_sentiment.core.schemas import Json, schema_of
from sentiment_streams.records import check_nesting, parse

READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
REPLACES = types.ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False
)


@dataclass(frozen=True)
class Tool:
    run: Callable[[Bridge, Any], Awaitable[object]]
    """Takes its arguments as one value, whose type declares them."""
    annotations: types.ToolAnnotations
    allows_extra_fields: bool = False
    respell: Callable[[Json], Json] = dict
    """Turns other accepted spellings of the arguments into the declared one."""
    follows_any_hook: bool = False
    changes_session: bool = False
    """These two say how `Bridge.calling_session` finds a session that the call leaves out."""

    @cached_property
    def _types(self) -> dict[str, Any]:
        return get_type_hints(self.run, include_extras=True)

    @cached_property
    def input_schema(self) -> Json:
        schema = schema_of(self._types["arguments"], "validation")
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
            output_schema=schema_of(self._types["return"], "serialization"),
            annotations=self.annotations,
        )

    async def call(self, bridge: Bridge, client: str | None, given: Json) -> object:
        check_nesting(given)
        given, known = self.respell(given), self.input_schema["properties"]
        if self.allows_extra_fields:
            refuse_misspelt(given)
        else:
            refuse_unknown(given, known)
            given = without_nulls(given)
        if "session_id" in known and given.get("session_id") is None:
            given["session_id"] = await bridge.calling_session(
                client, follows_any_hook=self.follows_any_hook, to_change=self.changes_session
            )
        return await self.run(bridge, parse(self._types["arguments"], given))

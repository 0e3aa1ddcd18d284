"""The SDK's tools, with stricter arguments and with errors that never quote a person."""

import time
from typing import Annotated, Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from pydantic import Field, ValidationError
from pydantic_core import to_json

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.chats import Caller, caller_of
from mcp_sentiment.core.failures import report_failure, status_of
from mcp_sentiment.core.inputs import refuse_misspelt, refuse_unknown, without_nulls
from mcp_sentiment.core.schemas import Json, inline_references
from sentiment_streams.errors import Refused, Unavailable
from sentiment_streams.records import check_nesting
from sentiment_streams.records.fields import SessionId
from sentiment_streams.records.parsing import refusal

READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
REPLACES = types.ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False
)

CallersSession = Annotated[SessionId, Field(default_factory=str)]
"""An optional `session_id`. If a call leaves it out, `Tools` fills in the caller's own."""

# This tool's arguments are one record, which is parsed as on every other route.
_TAKES_A_RECORD = "push_message"


def tool_error(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


class Tools:
    """Answers `tools/list` and `tools/call` with the tools that are declared on `declared`."""

    def __init__(self, bridge: Bridge, declared: MCPServer, listed: list[types.Tool]) -> None:
        self._bridge = bridge
        self._declared = declared
        self._tools = {tool.name: _as_listed(tool) for tool in listed}

    async def list(self, context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[*self._tools.values()])

    async def call(
        self, context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if not (tool := self._tools.get(params.name)):
            choices = ", ".join(self._tools)
            raise MCPError(types.INVALID_PARAMS, f"No such tool. There are: {choices}.")
        started = time.perf_counter()
        try:
            caller = caller_of(context.request, context.params)
            arguments = self._checked_arguments(tool, params.arguments or {}, caller)
            result, status = await self._run(tool.name, arguments), 200
        except (Refused, Unavailable) as error:
            result, status = tool_error(str(error)), status_of(error)
        except Exception as error:  # The SDK would log the error's text, which may quote a person.
            result, status = tool_error(report_failure(tool.name, error)), 500
        self._bridge.metrics.request("/mcp", status, time.perf_counter() - started)
        outcome = "error" if result.is_error else "ok"
        self._bridge.metrics.tool_calls.labels(tool.name, outcome).inc()
        return result

    def _checked_arguments(self, tool: types.Tool, given: Json, caller: Caller) -> Json:
        """The SDK drops unknown arguments, so `sessionId` would reach the wrong session."""
        check_nesting(given)
        known = tool.input_schema["properties"]
        if tool.name == _TAKES_A_RECORD:
            refuse_misspelt(given)
        else:
            refuse_unknown(given, known)
            given = without_nulls(given)
        if "session_id" in known and given.get("session_id") is None:
            given["session_id"] = self._bridge.chats.session_of(caller)
        return {"record": given} if tool.name == _TAKES_A_RECORD else given

    async def _run(self, name: str, arguments: Json) -> types.CallToolResult:
        try:
            result = await self._declared.call_tool(name, arguments)
        except UnexpectedToolError as wrapper:  # It hides whatever the tool itself raised.
            raise (wrapper.__cause__ or wrapper) from None
        except ToolError as wrapper:
            assert isinstance(wrapper.__cause__, ValidationError)
            raise refusal(wrapper.__cause__) from None
        assert isinstance(result, types.CallToolResult)
        # The SDK indents its text copy of the result, which costs a model tokens.
        result.content = [types.TextContent(text=to_json(result.structured_content).decode())]
        return result


def _as_listed(tool: types.Tool) -> types.Tool:
    schema: Json = inline_references(tool.input_schema) | {"additionalProperties": False}
    tool.input_schema = schema["properties"]["record"] if tool.name == _TAKES_A_RECORD else schema
    tool.output_schema = inline_references(tool.output_schema or {})
    tool.title = tool.name.replace("_", " ").capitalize()
    tool.description = " ".join((tool.description or "").split())
    return tool

"""The MCP server. It is the SDK's low-level one, which lets us refuse unknown arguments."""

import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from pydantic_core import to_json

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.chats import client_of
from mcp_sentiment.core.failures import report_failure, status_of
from mcp_sentiment.core.version import VERSION
from mcp_sentiment.mcp import mood_prompt, resources
from mcp_sentiment.mcp.declaration import Tool
from mcp_sentiment.mcp.memory_tools import open_memory_tools
from mcp_sentiment.mcp.session_tools import SESSION_TOOLS
from mcp_sentiment.mcp.subscriptions import Context, Subscriptions
from mcp_sentiment.mcp.uris import require_resource
from sentiment_streams.errors import Refused, Unavailable

PARAMS_OF_METHODS: dict[str, type[types.RequestParams]] = {
    "tools/list": types.PaginatedRequestParams,
    "tools/call": types.CallToolRequestParams,
    "resources/list": types.PaginatedRequestParams,
    "resources/templates/list": types.PaginatedRequestParams,
    "resources/read": types.ReadResourceRequestParams,
    "prompts/list": types.PaginatedRequestParams,
    "prompts/get": types.GetPromptRequestParams,
    "completion/complete": types.CompleteRequestParams,
}
_INSTRUCTIONS = (
    "Estimates the person's state from their recent messages, with heuristics. get_strategy says "
    "how to answer this turn; it is advice, and their explicit requests come first. When they ask "
    "how they are being read, show them explain_state."
)
_SESSIONS_SEARCHED = 5000
_MOST_COMPLETIONS = 100


def new_server(handlers: dict[str, Any], subscriptions: Subscriptions) -> Server[Any]:
    """A server with our identity, that answers each of `PARAMS_OF_METHODS` with its handler."""
    server: Server[Any] = Server(
        "sentiment",
        title="Sentiment Archaeology",
        version=VERSION,
        instructions=_INSTRUCTIONS,
        # No argument travels in a header. Unless told so, the SDK lists the tools on each call.
        get_tool_input_schema=lambda name: None,
    )
    # The default middleware traces each request, and would export URIs that hold session ids.
    server.middleware.clear()
    for method, params in PARAMS_OF_METHODS.items():
        server.add_request_handler(method, params, handlers[method])
    subscriptions.serve_on(server)
    return server


@asynccontextmanager
async def open_server(bridge: Bridge, subscriptions: Subscriptions) -> AsyncIterator[Server[Any]]:
    bridge.followers.append(
        lambda kind, event: subscriptions.announce(kind, getattr(event, "session_id", None))
    )
    bridge.metrics.subscriptions.labels("mcp").set_function(subscriptions.__len__)
    async with open_memory_tools(bridge.settings) as memory_tools:
        methods = _Methods(bridge, [*SESSION_TOOLS, *memory_tools])
        handlers = {
            "tools/list": methods.list_tools,
            "tools/call": methods.call_tool,
            "resources/list": methods.list_resources,
            "resources/templates/list": methods.list_templates,
            "resources/read": methods.read_resource,
            "prompts/list": methods.list_prompts,
            "prompts/get": methods.get_prompt,
            "completion/complete": methods.complete,
        }
        yield new_server(handlers, subscriptions)


def tool_error(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


class _Methods:
    def __init__(self, bridge: Bridge, tools: Iterable[Tool]) -> None:
        self._bridge = bridge
        self._tools = {tool.run.__name__: tool for tool in tools}

    async def list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.declaration for tool in self._tools.values()])

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if not (tool := self._tools.get(params.name)):
            choices = ", ".join(self._tools)
            raise MCPError(types.INVALID_PARAMS, f"No such tool. There are: {choices}.")
        started = time.perf_counter()
        try:
            answer = await tool.call(
                self._bridge, client_of(context.request), params.arguments or {}
            )
            text = types.TextContent(text=to_json(answer).decode())
            result, status = types.CallToolResult(content=[text], structured_content=answer), 200
        except (Refused, Unavailable) as error:
            result, status = tool_error(str(error)), status_of(error)
        except Exception as error:  # The SDK would log the error's text.
            result, status = tool_error(report_failure(params.name, error)), 500
        self._bridge.metrics.request("/mcp", status, time.perf_counter() - started)
        outcome = "error" if result.is_error else "ok"
        self._bridge.metrics.tool_calls.labels(params.name, outcome).inc()
        return result

    async def list_resources(self, context: Context, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=resources.RESOURCES)

    async def list_templates(
        self, context: Context, params: object
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=resources.TEMPLATES)

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        with protocol_errors():
            value = await resources.read(self._bridge, require_resource(params.uri))
        contents = types.TextResourceContents(
            uri=params.uri, mime_type=resources.MEDIA_TYPE, text=to_json(value).decode()
        )
        return types.ReadResourceResult(contents=[contents])

    async def list_prompts(self, context: Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[mood_prompt.PROMPT])

    async def get_prompt(
        self, context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        with protocol_errors():
            return await mood_prompt.render(self._bridge, client_of(context.request), params)

    async def complete(
        self, context: Context, params: types.CompleteRequestParams
    ) -> types.CompleteResult:
        values = []
        if params.argument.name == "session_id":
            recent = self._bridge.runtime.sessions(_SESSIONS_SEARCHED)
            values = [name for name in recent if name.startswith(params.argument.value)]
        completion = types.Completion(
            values=values[:_MOST_COMPLETIONS], has_more=len(values) > _MOST_COMPLETIONS
        )
        return types.CompleteResult(completion=completion)


@contextmanager
def protocol_errors() -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise MCPError(types.INVALID_PARAMS, str(error)) from None
    except Unavailable as error:
        raise MCPError(types.INTERNAL_ERROR, str(error)) from None

"""The MCP server.

Tools are declared with the decorators of the SDK's `MCPServer`. Requests are answered by the SDK's
low-level `Server`, because only that one lets us add `resources/subscribe` for older clients.
"""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, nullcontext
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.mcpserver import MCPServer
from pydantic_core import to_json

from mcp_sentiment.core.answers import explanation_answer
from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.chats import caller_of
from mcp_sentiment.core.inputs import refuse_unknown
from mcp_sentiment.core.version import VERSION
from mcp_sentiment.mcp import resources
from mcp_sentiment.mcp.errors import protocol_errors
from mcp_sentiment.mcp.memory_tools import declare_memory_tools
from mcp_sentiment.mcp.session_tools import declare_extractor_tools, declare_session_tools
from mcp_sentiment.mcp.subscriptions import Context, Subscriptions
from mcp_sentiment.mcp.tools import Tools
from mcp_sentiment.memory.rest_client import MemoryService
from sentiment_engine.authorship.slash_commands import MOOD_PROMPT_OPENING
from sentiment_streams.errors import Refused
from sentiment_streams.records import parse_session_id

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
_MOOD_PROMPT = types.Prompt(
    name="mood",
    description="Show how this conversation is being read, and why.",
    arguments=[types.PromptArgument(name="session_id", description="By default, this one.")],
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
    bridge.listeners.append(
        lambda kind, event: subscriptions.announce(kind, getattr(event, "session_id", None))
    )
    bridge.metrics.subscriptions.labels("mcp").set_function(subscriptions.__len__)
    async with _open_tools(bridge) as tools:
        methods = _Methods(bridge)
        handlers = {
            "tools/list": tools.list,
            "tools/call": tools.call,
            "resources/list": methods.list_resources,
            "resources/templates/list": methods.list_templates,
            "resources/read": methods.read_resource,
            "prompts/list": methods.list_prompts,
            "prompts/get": methods.get_prompt,
            "completion/complete": methods.complete,
        }
        yield new_server(handlers, subscriptions)


@asynccontextmanager
async def _open_tools(bridge: Bridge) -> AsyncIterator[Tools]:
    url, key = bridge.settings.memory_url, bridge.settings.memory_api_key
    async with aclosing(MemoryService(url, key)) if url else nullcontext() as memory:
        declared = MCPServer(log_level=None)
        declare_session_tools(declared, bridge)
        declare_extractor_tools(declared, bridge)
        declare_memory_tools(declared, bridge, memory)
        yield Tools(bridge, declared, await declared.list_tools())


class _Methods:
    """The handlers of resources, the prompt and completions."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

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
            resource = resources.require_resource(params.uri)
            caller = caller_of(context.request, context.params)
            if resources.means_own_chat(params.uri, caller):
                resource = resource._replace(session_id=caller.named_chat())
            value = await resources.read(self._bridge, resource)
        contents = types.TextResourceContents(
            uri=params.uri, mime_type=resources.MEDIA_TYPE, text=to_json(value).decode()
        )
        return types.ReadResourceResult(contents=[contents])

    async def list_prompts(self, context: Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_MOOD_PROMPT])

    async def get_prompt(
        self, context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        with protocol_errors():
            if params.name != _MOOD_PROMPT.name:
                raise Refused(f"No such prompt. There is: {_MOOD_PROMPT.name}.")
            given = params.arguments or {}
            refuse_unknown(given, ["session_id"])
            session_id = parse_session_id(
                given.get("session_id")
                or self._bridge.chats.session_of(caller_of(context.request, context.params))
            )
            explanation = await explanation_answer(self._bridge.runtime, session_id)
        content = types.TextContent(text=f"{MOOD_PROMPT_OPENING}\n\n{explanation.text}")
        message = types.PromptMessage(role="user", content=content)
        return types.GetPromptResult(description=_MOOD_PROMPT.description, messages=[message])

    async def complete(
        self, context: Context, params: types.CompleteRequestParams
    ) -> types.CompleteResult:
        values = []
        if params.argument.name == "session_id":
            recent = await self._bridge.runtime.sessions(_SESSIONS_SEARCHED)
            values = [name for name in recent if name.startswith(params.argument.value)]
        completion = types.Completion(
            values=values[:_MOST_COMPLETIONS], has_more=len(values) > _MOST_COMPLETIONS
        )
        return types.CompleteResult(completion=completion)

"""The servers that bench/bridge.py measures: ours with an empty route added, and an empty tool."""

import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.requests import Request

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.http import app
from mcp_sentiment.http.endpoint import Endpoint
from sentiment_cli.main import main


async def empty_route(bridge: Bridge, request: Request) -> dict[str, str]:
    await request.body()
    return {}


async def empty(content: str = "", role: str = "", session_id: str = "") -> None:
    pass


def empty_tool_server() -> MCPServer:
    server = MCPServer("empty", log_level="ERROR")
    server.tool()(empty)
    return server


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["ours", port]:
            app.ENDPOINTS += (Endpoint("POST", "/empty", empty_route, dict),)
            main(["serve", "--port", port])
        case ["empty-http", port]:
            sdk_app = empty_tool_server().streamable_http_app(json_response=True)
            uvicorn.run(sdk_app, port=int(port), log_level="error", timeout_keep_alive=600)
        case ["empty-stdio"]:
            import uvloop

            uvloop.run(empty_tool_server().run_stdio_async())

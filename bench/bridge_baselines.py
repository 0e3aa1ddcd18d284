"""The servers that bench/bridge.py measures: ours with an empty route added, and an empty tool."""

import sys

import uvicorn
from fastapi import Request
from mcp.server.mcpserver import MCPServer

from mcp_sentiment.http.routes import router
from sentiment_cli.main import main


async def empty_route(request: Request) -> dict[str, str]:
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
            router.post("/empty")(empty_route)
            main(["serve", "--port", port])
        case ["empty-http", port]:
            sdk_app = empty_tool_server().streamable_http_app(json_response=True)
            uvicorn.run(sdk_app, port=int(port), log_level="error", timeout_keep_alive=600)
        case ["empty-stdio"]:
            import uvloop

            uvloop.run(empty_tool_server().run_stdio_async())

import asyncio
import subprocess

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

token = subprocess.check_output(["sentiment", "token"], text=True).strip()


async def main():
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http,
        Client(streamable_http_client("http://127.0.0.1:8787/mcp", http_client=http)) as client,
        client.listen(resource_subscriptions=["sentiment://strategy"]) as changes,
    ):
        await client.call_tool("push_message", {"role": "user", "content": "this is useless"})
        change = await anext(changes)
        print((await client.read_resource(change.uri)).contents[0].text)


asyncio.run(main())

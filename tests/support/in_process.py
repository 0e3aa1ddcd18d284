"""The bridge inside the test's own process, which saves the time that starting one takes."""

import os
from contextlib import asynccontextmanager
from unittest import mock

import httpx2
from mcp import Client

from mcp_sentiment.core.bridge import open_bridge
from mcp_sentiment.http.app import build_app
from mcp_sentiment.mcp.proxy import open_proxy
from mcp_sentiment.mcp.streamable_http import open_mcp_endpoint
from sentiment_streams.settings import load_settings
from tests.support.service import TOKEN


@asynccontextmanager
async def proxy_client(env, client=None, find_chat=None, **options):
    """Like `stdio_client` in front of a running service, but with the proxy in this process."""
    with mock.patch.dict(os.environ, env):
        settings = load_settings()
    async with (
        open_proxy(settings, client, find_chat) as server,
        Client(server, **options) as connected,
    ):
        yield connected


@asynccontextmanager
async def app_client(**settings):
    """An HTTP client of an app in this process. It cannot follow a stream."""
    async with (
        open_bridge(load_settings(**settings)) as bridge,
        open_mcp_endpoint(bridge) as mcp,
        httpx2.AsyncClient(
            transport=httpx2.ASGITransport(build_app(bridge, mcp, TOKEN)),
            base_url="http://localhost",
            headers={"Authorization": f"Bearer {TOKEN}"},
        ) as http,
    ):
        yield http

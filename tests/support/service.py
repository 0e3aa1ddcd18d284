"""A real `sentiment serve` for a test: use the `service` fixture or `start_service`."""

import json
import os
import sys
import tempfile
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from urllib.parse import quote

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.processes import PATIENCE_SECONDS, Sentiment, free_port

TOKEN = "a-token-for-tests-0123456789abcdef"
ANGRY = "this is STILL broken, third time now. what the hell, you are not listening"
CALM = "Please add a column for the due date to the invoices table."
STDIO_COMMAND = [sys.executable, "-m", "sentiment_cli", "serve", "--stdio"]


@dataclass
class Service:
    program: Sentiment
    env: dict[str, str]
    """What another `sentiment` command needs to find this service."""
    http: httpx2.Client
    """Knows the address and sends the token."""

    @property
    def port(self):
        return int(self.env["SENTIMENT_PORT"])

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def token(self):
        return self.env["SENTIMENT_TOKEN"]

    def push(self, content, session_id="main", role="user", **fields):
        message = {"session_id": session_id, "role": role, "content": content, **fields}
        return self.http.post("/v1/messages", json=message).raise_for_status().json()

    def read(self, session_id="main"):
        return self.http.get(f"/v1/sessions/{quote(session_id, safe='')}").raise_for_status().json()

    def async_http(self, headers=None):
        return httpx2.AsyncClient(**_client_options(self.env, headers))

    @asynccontextmanager
    async def mcp(self, headers=None, **options):
        """The SDK's own client. Give `mode="legacy"` for the older protocol."""
        async with self.async_http(headers) as http, mcp_client(http, **options) as client:
            yield client


def stdio_client(env, *flags, **options):
    server = StdioServerParameters(
        command=STDIO_COMMAND[0], args=[*STDIO_COMMAND[1:], *flags], env=os.environ | env
    )
    return Client(server, **options)


def mcp_client(http, **options):
    url = str(http.base_url.join("/mcp"))
    return Client(streamable_http_client(url, http_client=http), **options)


async def call(client, tool, /, **arguments):
    """The structured result of a tool call that must succeed."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


async def refusal(client, tool, /, **arguments):
    """The message of a tool call that must fail."""
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.structured_content
    return result.content[0].text


async def read_resource(client, uri):
    return json.loads((await client.read_resource(uri)).contents[0].text)


@contextmanager
def start_service(*args, env=None, wait_for="/readyz"):
    """`env` adds settings, such as `kafka.env`, or `SENTIMENT_PORT` to restart on the same port."""
    with tempfile.TemporaryDirectory() as folder:
        env = {
            "SENTIMENT_PORT": str(free_port()),
            "SENTIMENT_TOKEN": TOKEN,
            "SENTIMENT_DATA_DIR": folder,
            "XDG_CONFIG_HOME": folder,
            **(env or {}),
        }
        with (
            Sentiment("serve", *args, env=env) as program,
            httpx2.Client(**_client_options(env)) as http,
        ):
            service = Service(program, env, http)
            program.wait_for_url(service.url + wait_for)
            yield service


def _client_options(env, headers=None):
    return {
        "base_url": f"http://127.0.0.1:{env['SENTIMENT_PORT']}",
        "headers": {"Authorization": f"Bearer {env['SENTIMENT_TOKEN']}", **(headers or {})},
        "timeout": PATIENCE_SECONDS,
        "trust_env": False,
    }


@pytest.fixture
def service(monkeypatch):
    """An embedded service of the test's own, which commands run by the test will find."""
    with start_service() as started:
        for name in ("SENTIMENT_PORT", "SENTIMENT_TOKEN"):
            monkeypatch.setenv(name, started.env[name])
        yield started

"""Clients that stall, vanish or ask for much do not cost other callers their answers."""

import asyncio
import socket
import sys
import time
import tracemalloc
from contextlib import ExitStack, asynccontextmanager
from types import SimpleNamespace

import httpx2
import pytest

from mcp_sentiment.core.bridge import ConfigEvent, open_bridge
from mcp_sentiment.core.open_files import raise_file_limit
from mcp_sentiment.core.time_slices import TimeSlices
from mcp_sentiment.http.event_streams import EventStream, EventStreams
from mcp_sentiment.http.session_filter import SessionFilter
from mcp_sentiment.mcp.session_tools import MessageList, analyze_messages
from mcp_sentiment.mcp.streamable_http import open_mcp_endpoint
from mcp_sentiment.mcp.whole_conversation import analyze
from sentiment_engine import Signal
from sentiment_streams.records import Pattern
from sentiment_streams.settings import load_settings
from tests.support.processes import Program, eventually, free_port, http_client
from tests.support.service import ANGRY, CALM, TOKEN

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


async def test_stalled_listeners_that_leave_together_make_no_copies_of_their_backlogs():
    async with open_bridge(load_settings()) as bridge:
        streams = EventStreams(bridge)
    left = asyncio.Event()

    async def send(message):
        await left.wait()
        await asyncio.sleep(0)

    async def receive():
        await left.wait()
        for _ in range(20):  # The server hears of it a little after writes stop blocking.
            await asyncio.sleep(0)
        return {"type": "http.disconnect"}

    scope = {"type": "http", "method": "GET"}
    listeners = [EventStream(streams, ["config"], SessionFilter()) for _ in range(50)]
    responses = asyncio.gather(*(listener(scope, receive, send) for listener in listeners))
    await eventually(lambda: len(streams.open) == len(listeners))
    for _ in range(4000):
        streams.announce("config", ConfigEvent(["x" * 1000]))
    tracemalloc.start()
    left.set()
    await responses
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 4000 * 1000 and not streams.open


@asynccontextmanager
async def older_clients():
    """Yields how to open a session, and the endpoint."""
    async with open_bridge(load_settings()) as bridge, open_mcp_endpoint(bridge) as endpoint:
        http = httpx2.AsyncClient(transport=httpx2.ASGITransport(endpoint))

        async def post(method, params, headers):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return await http.post("http://localhost/mcp", json=request, headers=headers)

        async def subscribe(*session_ids, stays=False):
            opened = await post("initialize", HELLO, {})
            headers = {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}
            if stays:
                stream = http.get("http://localhost/mcp", headers=headers)
                stack.callback(asyncio.create_task(stream).cancel)
            for name in session_ids:
                uri = f"sentiment://sessions/{name}/state"
                assert "result" in (await post("resources/subscribe", {"uri": uri}, headers)).json()
            return lambda: post("ping", {}, headers)

        with ExitStack() as stack:
            yield subscribe, endpoint


@pytest.mark.parametrize(
    "limit", ["older_clients.MAX_MCP_SESSIONS", "subscriptions.MAX_SUBSCRIPTIONS"]
)
async def test_subscribers_that_vanished_make_way_and_one_that_listens_stays(monkeypatch, limit):
    monkeypatch.setattr(f"mcp_sentiment.mcp.{limit}", 4)
    async with older_clients() as (subscribe, endpoint):
        listening = await subscribe("kept", stays=True)
        vanished = [await subscribe(number) for number in range(10)]
        await eventually(lambda: len(endpoint.subscriptions) == 4)
        statuses = [(await ping()).status_code for ping in (listening, *vanished)]
    assert statuses == [200] + [404] * 7 + [200] * 3


@pytest.mark.parametrize("hard_limit", [256, 4096])
def test_with_a_limit_of_256_open_files_a_hook_is_served_beside_many_connections(hard_limit):
    raise_file_limit()
    port = free_port()
    script = f'ulimit -Sn 256; ulimit -Hn {hard_limit}; exec "$0" -m sentiment_cli serve'
    env = {"SENTIMENT_PORT": str(port), "SENTIMENT_TOKEN": TOKEN}
    with Program("bash", "-c", script, sys.executable, env=env) as program, ExitStack() as stack:
        program.wait_for_url(f"http://127.0.0.1:{port}/healthz")

        def status_of(path):
            """The connection stays open, whatever the answer."""
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port), 60))
            head = (
                f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n\r\n"
            )
            connection.sendall(head.encode())
            return int(connection.recv(4096).split()[1])

        statuses = [status_of("/v1/events") for _ in range(260)]
        assert statuses.count(200) == min(260, hard_limit // 4) and set(statuses) <= {200, 503}
        assert {status_of("/healthz") for _ in range(260)} == {200}
        with http_client(port, TOKEN) as http:
            hook = http.post("/v1/hooks/claude-code", json={"session_id": "s", "prompt": ANGRY})
        assert hook.json()["hookSpecificOutput"]


class Costly:
    name, dimension, weight = "costly", "urgency", 0.1

    def __init__(self):
        self.observed = 0

    def observe(self, turn):
        self.observed += 1
        time.sleep(0.05)
        return {}

    def signal(self, observed):
        return Signal(self.name, 0, 0)


async def test_a_request_of_many_turns_fits_between_two_costly_messages(monkeypatch):
    costly = Costly()
    monkeypatch.setitem(sys.modules, "costly", SimpleNamespace(extractor=costly))
    conversation = MessageList([{"role": "user", "content": CALM}] * 5)
    async with open_bridge(load_settings(extractors=["costly:extractor"])) as bridge:
        costly.observed, met = 0, []
        analyses = asyncio.gather(*(analyze_messages(bridge, conversation) for _ in range(3)))
        while not analyses.done():
            before = costly.observed
            for _ in range(10):
                await asyncio.sleep(0)
            met.append(costly.observed - before)
    assert max(met) == 1 and costly.observed == 15


async def test_a_short_analysis_does_not_wait_for_a_long_one():
    async with open_bridge(load_settings()) as bridge:
        message = {"role": "user", "content": CALM}
        long = asyncio.create_task(analyze_messages(bridge, MessageList([message] * 2000)))
        await asyncio.sleep(0)
        await analyze_messages(bridge, MessageList([message]))
        assert long.cancel()


async def test_a_pattern_registered_during_an_analysis_leaves_it_as_it_was():
    messages = [{"role": "user", "content": f"{CALM} zork"}] * 20
    async with open_bridge(load_settings()) as bridge:
        alone = await analyze_messages(bridge, MessageList(messages))
        half_done = analyze(bridge.runtime.engine, messages)
        for _ in range(30):  # Twenty steps check the messages, and twenty read them.
            next(half_done)
        await bridge.runtime.register_pattern(Pattern("zork", ["zork"], "urgency"))
        finished = await TimeSlices().run(half_done)
        afterwards = await analyze_messages(bridge, MessageList(messages))
    assert finished.urgency == alone["urgency"] < afterwards["urgency"]

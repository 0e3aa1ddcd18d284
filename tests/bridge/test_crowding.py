"""Clients that stall, vanish or ask for much do not cost other callers their answers."""

import asyncio
import socket
import sys
import tracemalloc
from contextlib import ExitStack
from types import SimpleNamespace

import httpx2
import pytest

from mcp_sentiment.core.bridge import ConfigEvent, open_bridge
from mcp_sentiment.core.open_files import raise_file_limit
from mcp_sentiment.http.events import EventStream, EventStreams, SessionFilter
from mcp_sentiment.mcp.analysis import TimeSlices, analyze
from mcp_sentiment.mcp.streamable_http import open_mcp_endpoint
from sentiment_engine import Engine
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


@pytest.mark.slow
async def test_older_clients_that_vanished_expire_and_one_that_listens_stays(monkeypatch):
    monkeypatch.setattr("mcp_sentiment.mcp.streamable_http.MAX_MCP_SESSIONS", 2)
    monkeypatch.setattr("mcp_sentiment.mcp.streamable_http._SESSION_IDLE_SECONDS", 1)
    async with (
        open_bridge(load_settings()) as bridge,
        open_mcp_endpoint(bridge) as endpoint,
        httpx2.AsyncClient(
            transport=httpx2.ASGITransport(endpoint), base_url="http://test"
        ) as http,
    ):

        async def post(method, params, headers=None):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return await http.post("/mcp", json=request, headers=headers)

        async def subscribe():
            opened = await post("initialize", HELLO)
            headers = {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}
            await post("resources/subscribe", {"uri": "sentiment://state"}, headers)
            return headers

        listening = await subscribe()
        stream = asyncio.create_task(http.get("/mcp", headers=listening))
        vanished = await subscribe()
        assert (await post("initialize", HELLO)).status_code == 503

        await eventually(lambda: len(endpoint.subscriptions) == 1)
        assert (await post("ping", {}, vanished)).status_code == 404
        assert (await post("ping", {}, listening)).status_code == 200
        assert (await post("initialize", HELLO)).status_code == 200
        stream.cancel()


@pytest.mark.parametrize("hard_limit", [256, 4096])
@pytest.mark.slow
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


async def test_a_request_of_many_loop_iterations_fits_between_two_slow_steps(monkeypatch):
    steps = []
    clock = SimpleNamespace(perf_counter=lambda: len(steps) * 0.05)
    monkeypatch.setattr("mcp_sentiment.mcp.analysis.time", clock)

    def slow_job():
        for number in range(3):
            steps.append(number)
            yield

    slices, steps_per_request = TimeSlices(), []
    jobs = asyncio.gather(*(slices.run(slow_job()) for _ in range(3)))
    while not jobs.done():
        before = len(steps)
        for _ in range(10):
            await asyncio.sleep(0)
        steps_per_request.append(len(steps) - before)
    assert max(steps_per_request) == 1 and len(steps) == 9


async def test_a_short_analysis_does_not_wait_for_a_long_one():
    engine, slices, message = Engine(), TimeSlices(), {"role": "user", "content": CALM}
    long = asyncio.create_task(slices.run(analyze(engine, [message] * 2000)))
    await asyncio.sleep(0)
    await slices.run(analyze(engine, [message]))
    assert long.cancel()


async def test_a_pattern_registered_during_an_analysis_leaves_it_as_it_was():
    messages, slices = [{"role": "user", "content": f"{CALM} zork"}] * 20, TimeSlices()
    async with open_bridge(load_settings()) as bridge:
        alone = await slices.run(analyze(bridge.runtime.engine, messages))
        half_done = analyze(bridge.runtime.engine, messages)
        for _ in range(30):  # Twenty steps check the messages, and twenty read them.
            next(half_done)
        await bridge.runtime.register_pattern(Pattern("zork", ["zork"], "urgency"))
        finished = await slices.run(half_done)
        afterwards = await slices.run(analyze(bridge.runtime.engine, messages))
    assert finished.urgency == alone.urgency < afterwards.urgency

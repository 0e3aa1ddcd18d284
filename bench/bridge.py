"""Times HTTP, the hook route, MCP and subscriptions on an embedded service.

    python -m bench.bridge [--calls N] [--only PART] [CONVERSATIONS...]

Small inputs are the person's turns in the given files (by default, fixtures/), each used once
until they run out. The large one is such a turn after a 100 kB log. Calls are serial.
"""

import argparse
import asyncio
import inspect
import os
import random
import socket
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager, suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from subprocess import DEVNULL
from typing import Any
from urllib.parse import quote

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from bench.bridge_clients import AUTHORIZATION, TOKEN, Http, Stdio
from sentiment_history.transcripts import read_conversations
from sentiment_streams.local_broker.child import Child

Call = Callable[[dict[str, Any]], object]

HERE = Path(__file__).parent
SERVE = [sys.executable, "-m", "sentiment_cli", "serve"]
LOG = "2026-01-05T10:00:00Z INFO worker-3 handled request 81723 in 12 ms\n" * 1500
ANGRY = "this is STILL broken, third time now. what the hell"
SESSIONS = 50
SUBSCRIBED = 1000


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def service() -> Iterator[int]:
    port = free_port()
    child = Child([*SERVE, "--port", str(port)], stdout=DEVNULL)
    try:
        while child.running:
            with suppress(httpx2.TransportError):
                httpx2.get(f"http://127.0.0.1:{port}/healthz", trust_env=False)
                break
            time.sleep(0.1)
        yield port
    finally:
        child.stop()


@asynccontextmanager
async def sdk_client(port: int, **options: Any) -> AsyncIterator[Client]:
    async with httpx2.AsyncClient(headers=AUTHORIZATION, timeout=60, trust_env=False) as http:
        transport = streamable_http_client(f"http://127.0.0.1:{port}/mcp", http_client=http)
        async with Client(transport, **options) as client:
            yield client


def report(name: str, seconds: list[float]) -> None:
    median, p99 = statistics.median(seconds), statistics.quantiles(seconds, n=100)[98]
    print(f"  {name:<42} p50 {median * 1000:7.3f} ms  p99 {p99 * 1000:7.3f} ms", flush=True)


async def time_calls(title: str, calls: dict[str, Call], texts: Iterator[str], count: int) -> None:
    """The first tenth of each call's rounds only warms up."""
    print(title)
    for name, call in calls.items():
        seconds = []
        for number in range(-count // 10, count):
            turn = {"role": "user", "content": next(texts), "session_id": f"s{number % SESSIONS}"}
            started = time.perf_counter()
            answer = call(turn)
            if inspect.isawaitable(answer):
                assert not (await answer).is_error
            seconds.append(time.perf_counter() - started)
        report(name, seconds[-count:])


async def time_sizes(title: str, calls: dict[str, Call], texts: Iterator[str], count: int) -> None:
    await time_calls(f"{title}, small", calls, texts, count)
    await time_calls(f"{title}, 100 kB", calls, (LOG + text for text in texts), count // 10)


def tool_calls(client: Any) -> dict[str, Call]:
    return {
        "push_message": partial(client.call_tool, "push_message"),
        "get_state": lambda turn: client.call_tool("get_state", {"session_id": turn["session_id"]}),
    }


async def time_http(port: int, texts: Iterator[str], count: int) -> None:
    with closing(Http(port)) as http:

        def read(turn: dict[str, Any]) -> bytes:
            return http.request("GET", f"/v1/sessions/{turn['session_id']}")

        def hook(turn: dict[str, Any]) -> bytes:
            event = {"session_id": turn["session_id"], "prompt": turn["content"]}
            return http.request("POST", "/v1/hooks/claude-code", event)

        calls: dict[str, Call] = {
            "POST /v1/messages": partial(http.request, "POST", "/v1/messages"),
            "GET /v1/sessions/{id}": read,
            "POST /v1/hooks/claude-code": hook,
        }
        await time_sizes("HTTP, bare client", calls, texts, count)


async def time_mcp(port: int, texts: Iterator[str], count: int) -> None:
    with closing(Http(port)) as http:
        await time_sizes("MCP over HTTP, bare client", tool_calls(http), texts, count)
    for mode in ("auto", "legacy"):
        async with sdk_client(port, mode=mode) as client:
            title = f"MCP over HTTP, SDK client ({client.protocol_version})"
            await time_calls(title, tool_calls(client), texts, count // 2)


async def time_stdio(port: int, texts: Iterator[str], count: int) -> None:
    for place, service_port in (("on its own", free_port()), ("through the service", port)):
        command = [*SERVE, "--stdio", "--port", str(service_port)]
        with closing(Stdio(command, dict(os.environ))) as client:
            title = f"MCP over stdio {place}, bare client"
            await time_calls(title, tool_calls(client), texts, count // 2)


async def time_analysis(port: int, texts: Iterator[str], count: int) -> None:
    print("analyze_messages, and GET /healthz meanwhile")
    for size in (100, 1000, 10_000):
        turns = [{"role": "user", "content": next(texts)[:300]} for _ in range(size)]
        analyses, probes = [], []
        with closing(Http(port)) as analyst, closing(Http(port)) as other:
            for _ in range(5):
                started = time.perf_counter()
                call = partial(analyst.call_tool, "analyze_messages", {"messages": turns})
                analysis = asyncio.get_running_loop().run_in_executor(None, call)
                while not analysis.done():
                    probed = time.perf_counter()
                    await asyncio.to_thread(other.request, "GET", "/healthz")
                    probes.append(time.perf_counter() - probed)
                await analysis
                analyses.append(time.perf_counter() - started)
        print(f"  {size:>6,} messages: {statistics.median(analyses) * 1000:8.1f} ms")
        report("another caller", probes)


def state_uri(session_id: str) -> str:
    return f"sentiment://sessions/{quote(session_id, safe='')}/state"


async def notification_delays(port: int, mode: str, sessions: list[str]) -> list[float]:
    """From sending each push until the SDK's client has its notification."""
    sent: dict[str, float] = {}
    heard: dict[str, float] = {}
    all_heard = asyncio.Event()

    def hear(uri: str) -> None:
        heard.setdefault(uri, time.perf_counter())
        if len(heard) == len(sessions):
            all_heard.set()

    async def on_message(message: object) -> None:
        if isinstance(message, types.ResourceUpdatedNotification):
            hear(message.params.uri)

    async def follow(subscription: Any) -> None:
        async for event in subscription:
            hear(event.uri)

    uris = [state_uri(session_id) for session_id in sessions]
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(
            sdk_client(port, mode=mode, message_handler=on_message)
        )
        if mode == "legacy":
            for uri in uris:
                await client.subscribe_resource(uri)
        else:
            subscription = await stack.enter_async_context(
                client.listen(resource_subscriptions=uris)
            )
            stack.callback(asyncio.create_task(follow(subscription)).cancel)
        http = stack.enter_context(closing(Http(port)))
        for session_id, uri in zip(sessions, uris, strict=True):
            message = {"session_id": session_id, "role": "user", "content": ANGRY}
            sent[uri] = time.perf_counter()
            await asyncio.to_thread(http.request, "POST", "/v1/messages", message)
        await asyncio.wait_for(all_heard.wait(), 60)
    return [heard[uri] - sent[uri] for uri in uris]


@contextmanager
def stalled_client(port: int, sessions: list[str]) -> Iterator[None]:
    """Subscribe, then never read, until every buffer on the way is full."""
    filler = "🧱" * 250
    with closing(Http(port)) as stalled, closing(Http(port)) as http:
        stalled.listen_without_reading([state_uri(name) for name in (filler, *sessions)])
        for _ in range(1500):
            message = {"session_id": filler, "role": "user", "content": ANGRY}
            http.request("POST", "/v1/messages", message)
            http.request("DELETE", f"/v1/sessions/{quote(filler)}")
        yield


async def time_subscriptions(port: int, texts: Iterator[str], count: int) -> None:
    print(f"{SUBSCRIBED:,} subscribed resources, push to notification")
    warnings.filterwarnings("ignore", "resources/subscribe")
    for mode, method in (("auto", "listen"), ("legacy", "subscribe")):
        sessions = [f"{method}:{number}" for number in range(SUBSCRIBED)]
        report(method, await notification_delays(port, mode, sessions))
        sessions = [f"stalled:{name}" for name in sessions]
        with stalled_client(port, sessions):
            delays = await notification_delays(port, mode, sessions)
        report(f"{method}, beside a stalled client", delays)


PARTS = {
    "http": time_http,
    "mcp": time_mcp,
    "stdio": time_stdio,
    "analysis": time_analysis,
    "subscriptions": time_subscriptions,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the bridge.")
    parser.add_argument("conversations", nargs="*", type=Path, default=[HERE.parent / "fixtures"])
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument("--only", choices=PARTS, action="append")
    options = parser.parse_args()
    texts = [
        message.content
        for path in options.conversations
        for conversation in read_conversations(path)
        for message in conversation.messages
        if message.role == "user"
    ]
    random.Random(0).shuffle(texts)
    unmet = cycle(texts)
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("SENTIMENT_")]:
            del os.environ[name]
        os.environ.update(SENTIMENT_TOKEN=TOKEN, SENTIMENT_DATA_DIR=folder, XDG_CONFIG_HOME=folder)
        with service() as port:
            for part in options.only or PARTS:
                asyncio.run(PARTS[part](port, unmet, options.calls))


if __name__ == "__main__":
    main()

"""Times HTTP, the hook route, MCP and subscriptions on an embedded service.

    python -m bench.bridge [--calls N] [--only PART] [CONVERSATIONS...]

Small inputs are the person's turns in the given files (by default, fixtures/), and the large one
is such a turn after a 100 kB log. Calls are serial over loopback, and each takes turns with its
baseline so that both meet the same load. A ratio is of medians.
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
from pathlib import Path
from subprocess import DEVNULL
from typing import Any
from urllib.parse import quote

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from bench.bridge_clients import AUTHORIZATION, TOKEN, Http, Stdio
from sentiment_cli.transcripts import read_conversations
from sentiment_streams.local_broker.child import Child

Call = Callable[[dict[str, Any]], object]

HERE = Path(__file__).parent
BASELINES = [sys.executable, str(HERE / "bridge_baselines.py")]
STDIO = [sys.executable, "-m", "sentiment_cli", "serve", "--stdio"]
LOG = "2026-01-05T10:00:00Z INFO worker-3 handled request 81723 in 12 ms\n" * 1500
ANGRY = "this is STILL broken, third time now. what the hell"
SESSIONS = 50
SUBSCRIBED = 1000


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def server(name: str) -> Iterator[int]:
    port = free_port()
    child = Child([*BASELINES, name, str(port)], stdout=DEVNULL)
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


def report(name: str, seconds: list[float], baseline: list[float] | None = None) -> None:
    median, p99 = statistics.median(seconds), statistics.quantiles(seconds, n=100)[98]
    ratio = f"  {median / statistics.median(baseline):5.2f}x" if baseline else ""
    print(f"  {name:<42} p50 {median * 1000:7.3f} ms  p99 {p99 * 1000:7.3f} ms{ratio}", flush=True)


async def compare(title: str, calls: dict[str, Call], texts: list[str], count: int) -> None:
    """The first of `calls` is the baseline. The first tenth of the rounds only warms up."""
    print(title)
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    chance = random.Random(0)
    for round_number in range(-count // 10, count):
        # In a fixed order, or on the same text, one call would warm the caches for the next.
        for name, call in chance.sample(list(calls.items()), len(calls)):
            content, session_id = chance.choice(texts), f"s{chance.randrange(SESSIONS)}"
            started = time.perf_counter()
            answer = call({"role": "user", "content": content, "session_id": session_id})
            if inspect.isawaitable(answer):
                assert not (await answer).is_error
            if round_number >= 0:
                seconds[name].append(time.perf_counter() - started)
    for name in calls:
        report(name, seconds[name], next(iter(seconds.values())))


async def compare_sizes(title: str, calls: dict[str, Call], texts: list[str], count: int) -> None:
    await compare(f"{title}, small", calls, texts, count)
    await compare(f"{title}, 100 kB", calls, [LOG + text for text in texts[:100]], count // 10)


def tool_calls(empty: Any, ours: Any) -> dict[str, Call]:
    return {
        "an empty tool": partial(empty.call_tool, "empty"),
        "push_message": partial(ours.call_tool, "push_message"),
        "get_state": lambda turn: ours.call_tool("get_state", {"session_id": turn["session_id"]}),
    }


async def time_http(port: int, texts: list[str], count: int) -> None:
    with closing(Http(port)) as http:
        post = partial(http.request, "POST")
        calls: dict[str, Call] = {
            "an empty route": partial(post, "/empty"),
            "POST /v1/messages": partial(post, "/v1/messages"),
            "GET /v1/sessions/{id}": lambda m: http.request(
                "GET", f"/v1/sessions/{m['session_id']}"
            ),
            "POST /v1/hooks/claude-code": lambda m: post(
                "/v1/hooks/claude-code", {"session_id": m["session_id"], "prompt": m["content"]}
            ),
        }
        await compare_sizes("HTTP, bare client", calls, texts, count)
    options = {"base_url": f"http://127.0.0.1:{port}", "headers": AUTHORIZATION, "trust_env": False}
    with httpx2.Client(**options) as client:
        calls = {
            "an empty route": lambda m: client.post("/empty", json=m).raise_for_status(),
            "POST /v1/messages": lambda m: client.post("/v1/messages", json=m).raise_for_status(),
        }
        await compare_sizes("HTTP, httpx2", calls, texts, count)


async def time_mcp(port: int, texts: list[str], count: int) -> None:
    with server("empty-http") as empty_port:
        with closing(Http(empty_port)) as empty, closing(Http(port)) as ours:
            await compare_sizes("MCP over HTTP, bare client", tool_calls(empty, ours), texts, count)
        for mode in ("auto", "legacy"):
            async with (
                sdk_client(empty_port, mode=mode) as theirs,
                sdk_client(port, mode=mode) as mine,
            ):
                title = f"MCP over HTTP, SDK client ({mine.protocol_version})"
                await compare(title, tool_calls(theirs, mine), texts, count // 2)


async def time_stdio(port: int, texts: list[str], count: int) -> None:
    env, empty_command = dict(os.environ), [*BASELINES, "empty-stdio"]
    for place, service_port in (("on its own", free_port()), ("through the service", port)):
        command = [*STDIO, "--port", str(service_port)]
        with closing(Stdio(empty_command, env)) as empty, closing(Stdio(command, env)) as ours:
            title = f"MCP over stdio {place}, bare client"
            await compare_sizes(title, tool_calls(empty, ours), texts, count)
        async with AsyncExitStack() as stack:
            clients = [
                await stack.enter_async_context(
                    Client(StdioServerParameters(command=program, args=arguments, env=env))
                )
                for program, *arguments in (empty_command, command)
            ]
            title = f"MCP over stdio {place}, SDK client"
            await compare(title, tool_calls(*clients), texts, count // 2)


async def time_analysis(port: int, texts: list[str], count: int) -> None:
    print("analyze_messages, and GET /healthz meanwhile")
    for size in (100, 1000, 10_000):
        turns = [{"role": "user", "content": texts[n % len(texts)][:300]} for n in range(size)]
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


async def time_subscriptions(port: int, texts: list[str], count: int) -> None:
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
    parser.add_argument("--calls", type=int, default=2000)
    parser.add_argument("--only", choices=PARTS, action="append")
    options = parser.parse_args()
    texts = [
        message.content
        for path in options.conversations
        for conversation in read_conversations(path)
        for message in conversation.messages
        if message.role == "user"
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("SENTIMENT_")]:
            del os.environ[name]
        os.environ.update(SENTIMENT_TOKEN=TOKEN, SENTIMENT_DATA_DIR=folder, XDG_CONFIG_HOME=folder)
        with server("ours") as port:
            for part in options.only or PARTS:
                asyncio.run(PARTS[part](port, texts, options.calls))


if __name__ == "__main__":
    main()

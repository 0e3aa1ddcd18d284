"""Past each limit the refusal is quick and clear, and the service's memory stays under a cap."""

import asyncio
import json
import resource
import socket
import sys

import pytest
from mcp import MCPError

from mcp_sentiment.core.bridge import ConfigEvent, open_bridge
from mcp_sentiment.http.events import EventStream, EventStreams, SessionFilter
from sentiment_streams import limits
from sentiment_streams.errors import Unavailable
from sentiment_streams.settings import load_settings
from tests.support.processes import eventually
from tests.support.service import ANGRY, CALM, call, refusal, start_service
from tests.support.subscriptions import stalled_clients, subscribed

MEMORY_CAP = 500 * 2**20
CPU_SECONDS_CAP = 60
MEGABYTE = b"x" * 2**20

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def capped():
    with start_service() as service:
        if sys.platform == "linux":
            resource.prlimit(service.program.pid, resource.RLIMIT_DATA, (MEMORY_CAP,) * 2)
            resource.prlimit(service.program.pid, resource.RLIMIT_CPU, (CPU_SECONDS_CAP,) * 2)
        yield service
        assert service.push(ANGRY, "still-alive")["hint"]
    assert "Traceback" not in service.program.output


def open_request(service, start):
    """A raw connection on which a request's first lines have been sent."""
    connection = socket.create_connection(("127.0.0.1", service.port), timeout=60)
    head = f"{start} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {service.token}\r\n"
    connection.sendall(head.encode())
    return connection


@pytest.mark.parametrize("path", ["/v1/messages", "/mcp"])
def test_a_huge_declared_body_is_refused_before_it_is_sent(capped, path):
    with open_request(capped, f"POST {path}") as connection:
        connection.sendall(b"Content-Length: 99999999999\r\n\r\n")
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("path", ["/v1/messages", "/mcp"])
def test_a_chunked_body_larger_than_the_memory_cap_is_refused(capped, path):
    response = capped.http.post(path, content=(MEGABYTE for _ in range(600)))
    assert response.status_code == 413
    assert f"{limits.MAX_REQUEST_BYTES:,}" in response.json()["error"]


def test_endless_headers_are_cut_off(capped):
    with open_request(capped, "GET /healthz") as connection:
        connection.sendall(b"X-Long: " + b"x" * (limits.MAX_HEADER_BYTES + 1))
        assert connection.recv(4096).startswith((b"HTTP/1.1 400", b"HTTP/1.1 431"))


@pytest.mark.parametrize(
    ("change", "status", "limit"),
    [
        ({"content": "x" * (limits.MAX_CONTENT_BYTES + 1)}, 413, limits.MAX_CONTENT_BYTES),
        ({"session_id": "x" * (limits.MAX_ID_LENGTH + 1)}, 400, limits.MAX_ID_LENGTH),
        ({"id": "x" * (limits.MAX_ID_LENGTH + 1)}, 400, limits.MAX_ID_LENGTH),
        ({"extra": json.loads("[" * 40 + "]" * 40)}, 400, limits.MAX_NESTING),
    ],
    ids=["content", "session", "id", "nesting"],
)
async def test_a_message_past_a_limit_is_told_the_limit(capped, change, status, limit):
    message = {"role": "user", "content": CALM} | change
    response = capped.http.post("/v1/messages", json=message)
    assert response.status_code == status and f"{limit:,}" in response.json()["error"]
    async with capped.mcp() as client:
        assert f"{limit:,}" in await refusal(client, "push_message", **message)


@pytest.mark.parametrize("path", ["/v1/messages", "/mcp"])
def test_a_million_brackets_are_refused(capped, path):
    headers = {"Content-Type": "application/json"}
    assert capped.http.post(path, content=b"[" * 10**6, headers=headers).status_code == 400


def test_a_complaint_at_the_size_limit_is_read(capped, session):
    log = "ERROR worker-3 timed out after 30 s\n" * 13_000
    assert capped.push(f"{log}\n{ANGRY}", session)["strategy"]["style"] == "concise"


async def test_too_many_messages_or_subscriptions_are_refused(capped):
    messages = [{"role": "user", "content": ""}] * (limits.MAX_MESSAGES_PER_CALL + 1)
    uris = [f"sentiment://sessions/{n}/state" for n in range(limits.MAX_SUBSCRIPTIONS + 1)]
    async with capped.mcp() as client:
        assert str(limits.MAX_MESSAGES_PER_CALL) in await refusal(
            client, "analyze_messages", messages=messages
        )
        with pytest.raises(MCPError, match=f"{limits.MAX_SUBSCRIPTIONS:,}"):
            async with client.listen(resource_subscriptions=uris):
                pass


async def test_other_callers_are_served_during_the_largest_analysis(capped):
    messages = [{"role": "user", "content": ANGRY * 4}] * limits.MAX_MESSAGES_PER_CALL
    async with capped.mcp() as client, capped.async_http() as http:
        analysis = asyncio.create_task(call(client, "analyze_messages", messages=messages))
        served = 0
        while not analysis.done():
            served += (await http.get("/healthz")).is_success
        assert (await analysis)["emotion"] == "frustrated"
    # An analysis that held the loop would let a handful through, before and after itself.
    assert served > 40


async def test_a_thousand_subscribers_are_notified_beside_stalled_ones(capped):
    uris = [f"sentiment://sessions/s{number}/state" for number in range(1000)]
    with stalled_clients(capped, uris):
        async with subscribed(capped.mcp, "auto", uris) as (_, heard):
            for number in range(len(uris)):
                await asyncio.to_thread(capped.push, ANGRY, f"s{number}")
            await heard.all_of(*uris)
    await eventually(lambda: 'subscriptions{kind="mcp"} 0.0' in capped.http.get("/metrics").text)
    await eventually(lambda: 'subscriptions{kind="sse"} 0.0' in capped.http.get("/metrics").text)


async def test_an_event_stream_that_falls_behind_is_told_so_and_ended(monkeypatch):
    monkeypatch.setattr("mcp_sentiment.core.open_files.MAX_STREAMS", 1)
    sent = []

    async def send(message):
        sent.append(message.get("body", b""))

    async with open_bridge(load_settings()) as bridge:
        streams = EventStreams(bridge)
    stream, scope = (
        EventStream(streams, ["config"], SessionFilter()),
        {"type": "http", "method": "GET"},
    )
    response = asyncio.create_task(stream(scope, asyncio.Event().wait, send))
    await eventually(lambda: streams.open)
    with pytest.raises(Unavailable, match="limit"):
        await EventStream(streams, ["config"], SessionFilter())(scope, None, send)
    for _ in range(2 * limits.MAX_EVENT_BACKLOG):
        streams.announce("config", ConfigEvent([]))
    await response
    assert b"".join(sent).count(b"event: config") == limits.MAX_EVENT_BACKLOG
    assert b"".join(sent).endswith(b'Connect again."}\n\n')
    assert not streams.open

"""Starting and stopping the service, and who may reach it."""

import asyncio
import re
import signal
import socket
import stat

import httpx2
import jsonschema
import pytest

from sentiment_streams.settings import load_settings
from sentiment_streams.settings.token import token_file
from tests.support.commands import sentiment
from tests.support.in_process import app_client
from tests.support.processes import Sentiment, free_port
from tests.support.service import ANGRY, start_service
from tests.support.subscriptions import stalled_clients, subscribed

OPEN_PATHS = ("/healthz", "/readyz")
UNDESCRIBED = [
    *((method, "/mcp") for method in ("POST", "GET", "DELETE")),
    ("GET", "/openapi.json"),
    ("GET", "/healthz/"),
    ("GET", "/no-such-route"),
]


@pytest.mark.parametrize(
    ("headers", "status", "remedy"),
    [
        ({"Authorization": ""}, 401, "sentiment token"),
        ({"Authorization": "Bearer wrong"}, 401, "sentiment token"),
        ({"Authorization": b"Bearer \xff"}, 401, "sentiment token"),
        ({"Host": "rebound.example"}, 421, "allowed_hosts"),
        ({"Host": "localhost.example:80"}, 421, "allowed_hosts"),
        ({"Host": "[broken"}, 421, "allowed_hosts"),
        ({"Origin": "https://page.example"}, 403, "allowed_origins"),
        ({"Origin": "null"}, 403, "allowed_origins"),
    ],
)
def test_every_route_but_the_probes_is_guarded(shared, operations, headers, status, remedy):
    guarded = [(method, path) for method, path in operations if path not in OPEN_PATHS]
    for method, path in guarded + UNDESCRIBED:
        response = shared.http.request(method, path, headers=headers)
        assert response.status_code == status, path
        assert remedy in response.json()["error"]
    for path in OPEN_PATHS:
        assert shared.http.get(path, headers=headers).json() == {"ok": True, "problems": []}


async def test_configured_hosts_and_origins_are_let_in():
    origin = "https://page.example"
    async with app_client(allowed_hosts=["mood.internal"], allowed_origins=[origin]) as http:
        for host in ("Mood.Internal:443", "localhost", "[::1]:1"):
            assert (await http.get("/v1/status", headers={"Host": host})).status_code == 200
        allowed = await http.get("/v1/status", headers={"Origin": origin})
        assert allowed.raise_for_status().headers["Access-Control-Allow-Origin"] == origin
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST", "Authorization": ""}
        assert (await http.options("/v1/messages", headers=asking)).status_code == 200
        other = await http.get("/v1/status", headers={"Origin": f"{origin}.org"})
        assert other.status_code == 403


@pytest.mark.slow
def test_the_first_start_makes_a_private_token_and_does_not_print_it():
    with Sentiment("serve", "--port", 0) as program:
        program.wait_for_output("curl")
        url = re.search(r"http://127\.0\.0\.1:\d+", program.output)[0]
        token = sentiment("token").stdout.strip()
        headers = {"Authorization": f"Bearer {token}"}
        assert httpx2.get(f"{url}/v1/status", headers=headers, trust_env=False).is_success
    assert token not in program.output
    assert stat.S_IMODE(token_file(load_settings()).stat().st_mode) == 0o600


def test_a_taken_port_gets_a_clear_message():
    port = free_port()
    with socket.create_server(("127.0.0.1", port)):
        assert f"Port {port} is taken" in sentiment("serve", "--port", port, exit_code=1).stderr


def test_a_second_service_on_one_folder_is_refused(shared, session, monkeypatch):
    monkeypatch.setenv("SENTIMENT_DATA_DIR", folder := shared.env["SENTIMENT_DATA_DIR"])
    assert f"is using {folder}" in sentiment("serve", "--port", 0, exit_code=1).stderr
    assert shared.push(ANGRY, session)["hint"]


def test_a_wrong_extractor_stops_the_start_with_its_name(monkeypatch):
    monkeypatch.setenv("SENTIMENT_EXTRACTORS", "nowhere:x")
    assert "nowhere" in sentiment("serve", "--port", 0, exit_code=1).stderr


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.slow
async def test_it_stops_cleanly_with_every_kind_of_stream_open(stop):
    uris = ["sentiment://state"]
    with start_service() as service:
        async with (
            subscribed(service.mcp, "legacy", uris),
            service.mcp() as client,
            client.listen(resource_subscriptions=uris) as subscription,
            service.async_http() as http,
            http.sse("/v1/events") as events,
        ):
            service.program.signal(stop)
            assert [event async for event in subscription] == []
            assert [event async for event in events] == []
            assert await asyncio.to_thread(service.program.wait) == 0
    assert "ERROR" not in service.program.output and "Traceback" not in service.program.output


@pytest.mark.slow
def test_a_stalled_client_does_not_keep_it_from_stopping():
    with start_service() as service, stalled_clients(service):
        assert service.program.stop() == 0
    assert "ERROR" not in service.program.output


def test_unknown_routes_and_methods_get_json_errors(shared):
    assert "/openapi.json" in shared.http.get("/v2/messages").json()["error"]
    response = shared.http.put("/v1/sessions/x")
    assert (response.status_code, response.headers["Allow"]) == (405, "GET, DELETE")


def test_answers_match_the_openapi_description(shared, operations):
    components = {"components": shared.http.get("/openapi.json").json()["components"]}
    bodies = {
        "/v1/calibration": {"weights": {}, "thresholds": {}},
        "/v1/feedback": {"verdict": "right"},
        "/v1/phrases": {"phrase": "meh", "mood": "tired"},
    }
    message = {"role": "user", "content": ANGRY, "prompt": ANGRY, "session_id": "main"}
    for (method, path), operation in operations.items():
        if path not in ("/v1/events", "/metrics"):
            shared.push(ANGRY)
            body = bodies.get(path, message) if method in ("POST", "PUT") else None
            if described := operation.get("requestBody"):
                jsonschema.validate(body, described["content"]["application/json"]["schema"])
            query = {"phrase": "meh"} if (method, path) == ("DELETE", "/v1/phrases") else None
            url = path.format(session_id="main")
            response = shared.http.request(method, url, params=query, json=body)
            schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
            jsonschema.validate(response.raise_for_status().json(), schema | components)
        assert "422" not in operation["responses"]


async def test_metrics_count_requests_without_naming_sessions(shared, session):
    shared.push(ANGRY, session)
    shared.read(session)
    async with shared.mcp() as client:
        await client.call_tool("get_state", {"session_id": session})
    metrics = shared.http.get("/metrics").text
    assert 'sentiment_http_request_seconds_count{route="/v1/sessions/{session_id}"}' in metrics
    assert re.search(r'sentiment_tool_calls_total\{[^}]*tool="get_state"[^}]*\} [1-9]', metrics)
    assert session not in metrics

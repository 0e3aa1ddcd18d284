"""Commands and the stdio proxy reach our service, and give another local program nothing."""

import stat
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from mcp_sentiment.core.proof import CHALLENGE_HEADER, PROOF_HEADER, new_challenge
from sentiment_hosts.service_client import Service
from sentiment_streams.settings import load_settings
from tests.support.commands import FIXTURES, sentiment
from tests.support.processes import free_port
from tests.support.service import ANGRY, TOKEN, call, refusal, start_service, stdio_client


def settings_of(service, **changes):
    own = {"port": service.port, "token": TOKEN, "data_dir": service.env["SENTIMENT_DATA_DIR"]}
    return load_settings(**own | changes)


@contextmanager
def stranger(port):
    """Holds the port, answers as the service's probe does, and keeps all that it is sent."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            received.append(f"{self.requestline}\n{self.headers}{body}")
            self.send_response(200)
            self.send_header(PROOF_HEADER, self.headers.get(CHALLENGE_HEADER, "").partition(".")[2])
            self.end_headers()
            self.wfile.write(b'{"ok": true, "problems": []}')

        do_POST = do_DELETE = do_GET

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield received
        finally:
            server.shutdown()


def assert_only_probes(received):
    assert received
    for request in received:
        assert request.startswith("GET /healthz ") and TOKEN not in request


def test_the_socket_is_this_accounts_alone_and_still_needs_the_token(shared):
    path = settings_of(shared).socket_path
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with httpx2.Client(transport=httpx2.HTTPTransport(uds=str(path))) as http:
        assert http.get("http://localhost/v1/status").status_code == 401


def test_commands_take_the_socket_when_there_is_one(shared, tmp_path):
    elsewhere = settings_of(shared, port=free_port(), data_dir=tmp_path)
    elsewhere.socket_path.symlink_to(settings_of(shared).socket_path)
    with stranger(elsewhere.port) as received, Service(elsewhere) as service:
        assert service.get("/v1/status")["runtime"] == "embedded"
    assert received == []


@pytest.mark.slow
def test_a_killed_service_leaves_no_obstacle_and_a_stopped_one_no_socket(tmp_path):
    env = {"SENTIMENT_DATA_DIR": str(tmp_path / ("long-" * 30)), "SENTIMENT_PORT": str(free_port())}
    with start_service(env=env) as first:
        first.program.kill()
    with start_service(env=env) as second, Service(settings := settings_of(second)) as service:
        assert service.sessions() == [] and settings.socket_path.is_socket()
        assert "WARNING" not in second.program.output
    assert not settings.socket_path.exists()


@pytest.mark.parametrize(
    "command", [["mood", "ana"], ["watch"], ["replay", FIXTURES / "frustrated-debug.json"]]
)
def test_a_command_gives_a_stranger_nothing(monkeypatch, command):
    monkeypatch.setenv("SENTIMENT_TOKEN", TOKEN)
    monkeypatch.setenv("SENTIMENT_PORT", str(port := free_port()))
    with stranger(port) as received:
        assert "was sent nothing" in sentiment(*command, exit_code=1).stderr
    assert_only_probes(received)


@pytest.mark.slow
async def test_a_clients_proxy_waits_for_the_service_and_gives_a_stranger_nothing():
    env = {"SENTIMENT_PORT": str(port := free_port()), "SENTIMENT_TOKEN": TOKEN}
    message = {"role": "user", "content": ANGRY}
    async with stdio_client(env, "--client", "editor") as client:
        assert "sentiment doctor" in await refusal(client, "push_message", **message)
        with start_service(env=env) as service:
            await call(client, "push_message", **message)
            assert service.read("editor")["hint"]
        with stranger(port) as received:
            assert "was sent nothing" in await refusal(client, "push_message", **message)
    assert_only_probes(received)


def test_only_a_challenge_with_its_token_and_port_gets_a_proof(shared):
    def proof(challenge):
        response = shared.http.get("/healthz", headers={CHALLENGE_HEADER: challenge})
        return response.raise_for_status().headers.get(PROOF_HEADER)

    assert proof(new_challenge(TOKEN, shared.port))
    wrong = [new_challenge("guess", shared.port), new_challenge(TOKEN, 1), ".", b"\xff.\xfe"]
    assert [proof(challenge) for challenge in wrong] == [None] * 4


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_named_local_address_gets_the_token_file_only_after_a_proof(
    shared, monkeypatch, tmp_path, host
):
    (tmp_path / "token").touch(0o600)
    (tmp_path / "token").write_text(TOKEN)
    monkeypatch.delenv("SENTIMENT_TOKEN", raising=False)
    monkeypatch.setenv("SENTIMENT_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("SENTIMENT_URL", f"http://{host}:{shared.port}")
    assert sentiment("mood", "ana").stdout

    monkeypatch.setenv("SENTIMENT_URL", f"http://{host}:{(port := free_port())}")
    with stranger(port) as received:
        assert "was sent nothing" in sentiment("mood", "ana", exit_code=1).stderr
    assert_only_probes(received)

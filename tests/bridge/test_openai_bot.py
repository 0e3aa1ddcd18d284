"""examples/openai_bot.py, with the real SDK, a real service and a mock model."""

import os
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from tests.support.events import ASKS_FOR_HUMAN, HURRIED
from tests.support.model import REPLY, start_model
from tests.support.processes import PATIENCE_SECONDS
from tests.support.service import CALM, TOKEN

BOT = Path(__file__).parents[2] / "examples" / "openai_bot.py"

pytestmark = pytest.mark.slow


def talk(service_url, *lines):
    """What the bot printed, and the messages of each request that it made of the model."""
    with start_model() as model:
        env = os.environ | {"SENTIMENT_URL": service_url, "SENTIMENT_TOKEN": TOKEN}
        env |= {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "mock"}
        done = subprocess.run(
            [sys.executable, BOT, "mock"],
            input="\n".join(lines),
            env=env | {"no_proxy": "127.0.0.1"},
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
    assert done.returncode == 0, done.stderr
    return done, [request["messages"] for request in model.requests]


def test_it_adds_the_hint_for_one_turn_and_hands_over_on_an_alert(shared):
    hint = shared.push(HURRIED, "warm-up")["hint"]
    done, requests = talk(shared.url, HURRIED, CALM, ASKS_FOR_HUMAN, "Hello?")

    assert requests[0][-1] == {"role": "system", "content": hint}
    assert [message["content"] for message in requests[1][1:4]] == [HURRIED, REPLY, CALM]
    assert len(requests) == 2
    assert "colleague" in done.stdout.splitlines()[-1]
    assert "Reasons: wants_human" in done.stderr


@pytest.mark.parametrize("service_is", ["down", "hung"])
def test_it_answers_without_the_service(service_is):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if service_is == "hung":
            port.listen()
        done, [request] = talk(f"http://127.0.0.1:{port.getsockname()[1]}", HURRIED)

    assert done.stdout.splitlines() == [REPLY]
    assert request[-1] == {"role": "user", "content": HURRIED}


def test_it_answers_when_a_proxy_gives_a_page_in_place_of_the_service():
    class Maintenance(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<p>Back soon</p>")

    with HTTPServer(("127.0.0.1", 0), Maintenance) as proxy:
        Thread(target=proxy.serve_forever).start()
        try:
            done, _ = talk(f"http://127.0.0.1:{proxy.server_port}", HURRIED)
        finally:
            proxy.shutdown()

    assert done.stdout.splitlines() == [REPLY]

"""Which token a repeated set-up gives to a service that was named with `--url`."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.support.service import start_service


class _Remote(BaseHTTPRequestHandler):
    def do_GET(self):
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.server.seen.add(token)
        self.send_response(self.server.outage or (200 if token == self.server.token else 401))
        self.end_headers()
        self.wfile.write(b'{"error": "No."}')

    def log_message(self, *_):
        pass


@pytest.fixture
def remote(sentiment):
    """A service behind a forwarded port, which Cursor was set up for with the token `old`."""
    with HTTPServer(("127.0.0.1", 0), _Remote) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.token, server.seen, server.outage = "old", set(), None
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        sentiment("setup", "cursor")
        sentiment("setup", "cursor", "--url", server.url, typed="old\n")
        yield server
        server.shutdown()


def data_file(name):
    return Path(os.environ["SENTIMENT_DATA_DIR"]) / name


def kept_token():
    return json.loads(data_file("clients/cursor.json").read_text())["connection"]["token"]


def test_a_forwarded_port_is_not_given_the_local_token(remote):
    assert kept_token() == "old" and remote.seen <= {"", "old"}


def test_a_new_token_replaces_a_refused_one_once_it_is_confirmed(remote, sentiment, monkeypatch):
    remote.token = "new"
    monkeypatch.setenv("SENTIMENT_TOKEN", "new")
    assert "No hints" not in sentiment("setup", "cursor", typed="y\n")
    assert kept_token() == "new"
    assert "Nothing to change." in sentiment("setup", "cursor")


@pytest.mark.parametrize("names_it", [False, True])
def test_a_refused_token_is_asked_for_again(remote, sentiment, names_it):
    remote.token = "new"
    sentiment("setup", "cursor", *["--url", remote.url] * names_it, typed="new\n")
    assert kept_token() == "new" and remote.seen <= {"", "old", "new"}


def test_a_token_that_may_be_the_local_one_is_not_sent_unasked(remote, sentiment, monkeypatch):
    monkeypatch.setenv("SENTIMENT_TOKEN", "local")
    sentiment("setup", "cursor")
    assert kept_token() == "old"
    remote.token = "new"
    assert "--url" in sentiment("setup", "cursor", exit_code=1)  # A script, which cannot answer.
    sentiment("setup", "cursor", typed="\nnew\n")
    assert kept_token() == "new" and "local" not in remote.seen


def test_the_token_in_the_local_file_is_not_even_offered(remote, sentiment, monkeypatch):
    remote.token = "new"
    monkeypatch.setenv("SENTIMENT_TOKEN", data_file("token").read_text())
    assert "[y/N]" not in sentiment("setup", "cursor", typed="new\n")
    assert kept_token() == "new"


def test_while_the_service_is_down_the_way_to_a_new_token_is_named(remote, sentiment, monkeypatch):
    remote.outage = 503
    monkeypatch.setenv("SENTIMENT_TOKEN", "new")
    assert f"--url {remote.url}" in sentiment("setup", "cursor")
    assert kept_token() == "old"
    sentiment("setup", "cursor", "--url", remote.url)
    assert kept_token() == "new"


@pytest.mark.slow
def test_a_local_service_that_proves_its_new_token_needs_no_question(sentiment, monkeypatch):
    with start_service() as service:
        monkeypatch.setenv("SENTIMENT_TOKEN", "old")
        sentiment("setup", "cursor", "--url", service.url)
        monkeypatch.setenv("SENTIMENT_TOKEN", service.token)
        assert "did not prove" not in sentiment("setup", "cursor")
        assert kept_token() == service.token

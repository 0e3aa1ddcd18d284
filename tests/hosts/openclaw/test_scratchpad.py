"""`sentiment scratchpad` from files, pipes and a mock of the gateway's history route."""

import json
import os
import re
import subprocess
import sys
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from sentiment_cli.views.scratchpad import scratchpad
from sentiment_engine import Engine
from sentiment_history.transcripts import read_conversations
from tests.support.commands import FIXTURES, HOSTILE, is_plain, minutes_ago, save, sentiment, user
from tests.support.service import ANGRY, CALM, start_service

MAIN = "agent:main:main"
FORMAT = re.compile(
    r"""# SCRATCHPAD.md — Working Memory \(auto-generated\)
<!-- Updated: (?P<updated>\S+) \| TTL: 30m -->
<!-- Session: (?P<session>\S+) \| Version: 1 -->

## Mood
- \*\*Primary:\*\* (?P<mood>\w+)( \(\d.\d\d\))? \| \*\*Secondary:\*\* (none|\w+ \(\d.\d\d\))
- \*\*Valence:\*\* [+-]\d.\d \| \*\*Arousal:\*\* \d.\d \| \*\*Confidence:\*\* \d.\d\d

## Strategy
- \*\*Style:\*\* (?P<style>\w+)
- \*\*Tone:\*\* \w+
- \*\*Verbosity:\*\* \w+
- \*\*Preamble:\*\* (yes|no)
- \*\*Notes:\*\* .+
"""
)


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    for name in ("CONFIG_PATH", "WORKSPACE_DIR", "GATEWAY_TOKEN", "GATEWAY_PORT"):
        monkeypatch.delenv(f"OPENCLAW_{name}", raising=False)
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "openclaw"))
    return tmp_path / "openclaw"


def printed(value, *args):
    return FORMAT.fullmatch(
        sentiment("scratchpad", "-", "-o-", *args, stdin=json.dumps(value)).stdout
    )


@pytest.mark.slow
def test_a_pipe_is_written_to_the_workspace_for_its_owner_alone(state):
    command = [sys.executable, "-m", "sentiment_cli", "scratchpad"]
    subprocess.run(command, input=json.dumps([user(ANGRY)]), text=True, check=True)
    [path] = (state / "workspace").iterdir()
    assert (path.name, path.stat().st_mode & 0o777) == ("SCRATCHPAD.md", 0o600)
    found = FORMAT.fullmatch(path.read_text())
    assert found.group("session", "mood", "style") == (MAIN, "frustrated", "concise")
    assert (datetime.now(UTC) - datetime.fromisoformat(found["updated"])).total_seconds() < 300


def test_every_style_fits_the_format_and_the_budget():
    for conversation in read_conversations(FIXTURES):
        reading = Engine().analyze(conversation.messages)
        text = scratchpad(reading, MAIN, datetime.now(UTC))
        assert FORMAT.fullmatch(text)
        assert all(suggestion in text for suggestion in reading.strategy.suggestions)
        # GPT-2's tokenizer, a wasteful one, takes 2.8 or more of these characters to a token.
        assert len(text) <= 200 * 2.8


@pytest.mark.parametrize(("age", "style"), [(1, "concise"), (200, "neutral"), (10_000, "neutral")])
def test_an_old_mood_is_not_made_fresh_by_writing_it_again(age, style):
    assert printed([user(ANGRY, minutes_ago(age))])["style"] == style


@pytest.mark.parametrize(("age", "style"), [(2, "neutral"), (600, "concise")])
def test_it_holds_a_mood_only_while_one_person_is_there(age, style):
    other = user(CALM, minutes_ago(age), __openclaw={"senderId": "2"})
    assert printed([other, user(ANGRY, minutes_ago(1), __openclaw={})])["style"] == style


@pytest.mark.parametrize(
    ("session", "style"), [(MAIN, "neutral"), ("agent:main:irc:direct:2", "concise")]
)
def test_a_guests_mood_is_written_only_for_a_session_of_their_own(session, style):
    guest = user(ANGRY, __openclaw={"senderId": "2", "senderIsOwner": False})
    assert printed({"sessionKey": session, "messages": [guest]})["style"] == style


def test_a_group_gets_no_mood():
    found = printed({"sessionKey": "agent:main:irc:group:1", "messages": [user(ANGRY)]})
    assert found.group("session", "style") == ("agent:main:irc:group:1", "neutral")


def test_several_conversations_are_not_mixed():
    lines = json.dumps([user(ANGRY, session_id="a"), user(CALM, session_id="b")])
    assert "--conversation" in sentiment("scratchpad", "-", stdin=lines, exit_code=2).stderr
    assert printed(json.loads(lines), "--conversation=a").group("session", "style") == (
        "a",
        "concise",
    )


def test_no_id_or_message_can_write_into_the_prompt():
    found = printed([user(f"{ANGRY} {HOSTILE} xyzzy")], "--session", HOSTILE)
    assert unquote(found["session"]) == HOSTILE
    assert is_plain(found[0]) and "xyzzy" not in found[0] and found[0].count("--") == 4


def test_the_file_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch):
    path = tmp_path / "out/SCRATCHPAD.md"
    write = ("scratchpad", save(tmp_path / "a.json", [user(ANGRY)]), "--workspace", path.parent)
    sentiment(*write)
    with path.open() as open_meanwhile:
        save(tmp_path / "a.json", [user(CALM)])
        sentiment(*write)
        assert FORMAT.fullmatch(open_meanwhile.read())["style"] == "concise"
    before = path.read_text()
    assert FORMAT.fullmatch(before)["style"] == "neutral"

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", full_disk)
    assert "No space left" in sentiment(*write, exit_code=1).stderr
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], before)


def test_a_scratchpad_of_the_owners_own_is_kept(tmp_path):
    path = tmp_path / "SCRATCHPAD.md"
    for notes in ("first notes", "second notes"):
        path.write_text(notes)
        sentiment("scratchpad", "-", "--output", path, stdin="[]")
    assert [each.read_text() for each in sorted(tmp_path.glob("*.bak"))] == [
        "first notes",
        "second notes",
    ]


class History(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] != "Bearer gateway-token":
            status, body = 401, {"error": {"message": "Unauthorized"}}
        elif unquote(urlsplit(self.path).path) != f"/sessions/{MAIN}/history":
            status, body = 404, {"error": {"message": "Session not found"}}
        else:
            status, body = 200, {"sessionKey": MAIN, "messages": [user(ANGRY, minutes_ago(1))]}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def gateway():
    with HTTPServer(("127.0.0.1", 0), History) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_gateway_its_token_and_workspace_are_found_in_openclaws_settings(gateway, state):
    state.mkdir()
    (state / "openclaw.json").write_text(
        f"{{gateway: {{port: {gateway.server_port}, auth: {{token: 'gateway-token'}}}}, // mine\n"
        f"agents: {{defaults: {{workspace: '{state}/elsewhere'}}}}}}"
    )
    sentiment("scratchpad", "--gateway")
    assert FORMAT.fullmatch((state / "elsewhere/SCRATCHPAD.md").read_text())["style"] == "concise"


@pytest.mark.parametrize(
    ("agents", "args", "session", "folder"),
    [
        ({"entries": {"Sam": {}}}, [], "agent:sam:main", "workspace"),
        ({"entries": {"sam": {"workspace": "$STATE/own"}}}, [], "agent:sam:main", "own"),
        ({"list": [{"id": "a"}, {"id": "b", "default": True}]}, [], "agent:b:main", "workspace"),
        (
            {"entries": {"main": {}, "b": {}}, "defaults": {"systemAgent": {"agentId": "b"}}},
            [],
            "agent:b:main",
            "workspace-b",
        ),
        ({"entries": {"b": {}, "main": {}}}, ["--session=agent:b:x"], "agent:b:x", "workspace-b"),
    ],
)
def test_the_first_agent_need_not_be_main(state, monkeypatch, agents, args, session, folder):
    monkeypatch.setenv("STATE", str(state))
    state.mkdir()
    save(state / "openclaw.json", {"agents": agents})
    sentiment("scratchpad", "-", *args, stdin=json.dumps([user(ANGRY)]))
    assert FORMAT.fullmatch((state / folder / "SCRATCHPAD.md").read_text())["session"] == session


def test_a_silenced_mood_gives_no_advice(tmp_path):
    settings = tmp_path / "settings.toml"
    settings.write_text('[engine.hints]\nfrustrated = ""')
    assert printed([user(ANGRY)], "--config", settings)["style"] == "neutral"


@pytest.mark.slow
def test_a_withheld_hint_gives_no_advice():
    with start_service(env={"SENTIMENT_HINT_HOLDOUT": "1"}) as service:
        service.http.post("/v1/messages", json=user(ANGRY))
        command = [sys.executable, "-m", "sentiment_cli", "scratchpad", "--service", "-o-"]
        text = subprocess.check_output(command, env=os.environ | service.env, text=True)
        assert service.read("main")["state"]["frustration"] > 0.5
    assert FORMAT.fullmatch(text)["style"] == "neutral"


def test_a_missing_token_is_explained_and_a_missing_session_has_no_mood(gateway, monkeypatch):
    command = ("scratchpad", "--gateway", f"http://127.0.0.1:{gateway.server_port}", "-o-")
    assert "OPENCLAW_GATEWAY_TOKEN" in sentiment(*command, exit_code=1).stderr
    monkeypatch.setenv("OPENCLAW_GATEWAY_TOKEN", "gateway-token")
    result = sentiment(*command, "--session", "agent:main:other")
    assert "Session not found" in result.stderr
    assert FORMAT.fullmatch(result.stdout).group("session", "style") == (
        "agent:main:other",
        "neutral",
    )

"""What each release set up keeps working, can be renewed, and can be undone."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from mcp_sentiment.core.hosts import HOSTS
from mcp_sentiment.core.notices import UNKNOWN_CHAT
from sentiment_hosts.setup.coding_hosts import LAYOUTS
from sentiment_hosts.setup.documents import read_document
from tests.support.processes import Program, wait_until
from tests.support.service import ANGRY, TOKEN, call, refusal, start_service

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parents[1] / "released"
THEIR_SETTINGS = {
    "model": "opus",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "date"}]}]},
}


def releases(*names):
    return pytest.mark.parametrize("released", names, indirect=True)


@pytest.fixture
def released(request, tmp_path, home, managers, monkeypatch):
    """A release's home, moved to a path with no spaces, as its command lines have none."""
    sample, folder = RELEASED / f"setup-home-{request.param}", tmp_path / "ada"
    port = os.environ["SENTIMENT_PORT"]
    for source in filter(Path.is_file, sample.rglob("*")):
        text = source.read_text().replace("/home/ada", str(folder)).replace("18787", port)
        path = folder / source.relative_to(sample)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(text.replace("/opt/sentiment/bin/python", sys.executable))
        path.chmod(0o600)
    (folder / ".local/state/sentiment").chmod(0o700)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / ".config"))
    monkeypatch.setenv("SENTIMENT_DATA_DIR", str(folder / ".local/state/sentiment"))
    return folder


def targets(home):
    return sorted(path.stem for path in home.glob(".local/state/sentiment/clients/*.json"))


def run_hook(home, name):
    """Send an angry prompt in a chat that has the host's name for its id."""
    host = HOSTS[name]
    [group] = read_document(home / LAYOUTS[name].files[0])["hooks"][host.prompt_event]
    event = {"hook_event_name": host.prompt_event, host.session_field: name, "prompt": ANGRY}
    event["transcript_path"] = str(home / f"{name}.jsonl")
    command = group.get("hooks", [group])[0]["command"]
    printed = subprocess.check_output(command, shell=True, input=json.dumps(event), text=True)
    with Path(event["transcript_path"]).open("a") as transcript:
        transcript.write(printed)
    return printed


async def check_host(home, name):
    """The hook gets a hint, and the MCP entry reaches that chat wherever it can be identified."""
    wait_until(lambda: "seems frustrated" in run_hook(home, name))
    layout = LAYOUTS[name]
    entry = read_document(home / layout.files[1])[layout.servers_key]["sentiment"]
    if "url" in entry and name != "codex":
        run_hook(home, name)
        assert (home / f"{name}.jsonl").read_text().count(f"session_id of this chat is {name}") == 1
    async with httpx2.AsyncClient(headers=entry.get("headers", entry.get("http_headers"))) as http:
        if "url" in entry:
            server = streamable_http_client(entry["url"], http_client=http)
        else:
            server = StdioServerParameters(command=entry["command"], args=entry["args"])
        async with Client(server) as client:
            if name == "codex":
                result = await client.call_tool("get_state", meta={"threadId": name})
                state = result.structured_content
            elif name == "cursor" or "url" in entry:
                assert UNKNOWN_CHAT in await refusal(client, "get_state")
                state = await call(client, "get_state", session_id=name)
            else:
                state = await call(client, "get_state")
    assert (state["session_id"], state["emotion"]) == (name, "frustrated")


@contextmanager
def start_unit(home):
    unit = (home / ".config/systemd/user/sentiment.service").read_text()
    fields = dict(line.split("=", 1) for line in unit.splitlines() if "=" in line)
    variables = dict(
        word.split("=", 1) for word in shlex.split(Path(fields["EnvironmentFile"]).read_text())
    )
    with Program(*shlex.split(fields["ExecStart"]), env=variables) as service:
        service.wait_for_url(f"http://127.0.0.1:{variables['SENTIMENT_PORT']}/readyz")
        yield


def renew(sentiment, report):
    for fix in re.findall("Fix: sentiment (setup .*)", report):
        sentiment(*fix.split())
    assert "old set-up" not in sentiment("doctor")


@releases("0.1.0", "0.2.0")
async def test_its_unit_hooks_and_mcp_entries_work(released, sentiment, monkeypatch):
    # Release 0.1.0 put the token in the MCP entries, which doctor takes for a fault.
    has_http_entries = "url" in (released / ".claude.json").read_text()
    with start_unit(released):
        for name in HOSTS.keys() & targets(released):
            await check_host(released, name)
        monkeypatch.setenv("SENTIMENT_TOKEN", TOKEN)
        report = sentiment("doctor", exit_code=int(has_http_entries))
        assert report.count("This is an old set-up") == len(targets(released))
        renew(sentiment, report)


@releases("0.2.0-url")
async def test_its_entries_for_a_named_address_work(released, sentiment, monkeypatch):
    monkeypatch.setenv("SENTIMENT_TOKEN", TOKEN)
    with start_service(env={"SENTIMENT_PORT": os.environ["SENTIMENT_PORT"]}):
        for name in targets(released):
            await check_host(released, name)
        (released / ".claude.json").chmod(0o644)
        report = sentiment("doctor", exit_code=1)
        assert "holds the token, and other accounts can read it" in report
        renew(sentiment, report)
        assert TOKEN not in (released / ".claude.json").read_text()
        await check_host(released, "claude-code")


@releases("0.1.0", "0.2.0")
def test_its_hook_gives_nothing_to_a_program_that_takes_the_port(released):
    with socket.create_server(("127.0.0.1", int(os.environ["SENTIMENT_PORT"]))) as stranger:
        assert run_hook(released, "claude-code") == ""
        with stranger.accept()[0] as caller, caller.makefile() as stream:
            received = stream.read()
    assert received.startswith("GET /healthz")
    assert TOKEN not in received
    assert ANGRY not in received


@releases("0.1.0", "0.2.0")
@pytest.mark.parametrize("renewed", [False, True])
def test_it_is_undone_whole(released, sentiment, managers, renewed):
    for target in targets(released):
        if renewed:
            sentiment("setup", target)
        sentiment("setup", target, "--undo")
    assert read_document(released / ".claude/settings.json") == THEIR_SETTINGS
    assert read_document(released / ".claude.json") == {
        "mcpServers": {"sentiment": {"command": "mine"}}
    }
    assert {path.name for path in released.iterdir()} == {".claude", ".claude.json", ".local"}
    assert [path.name for path in (released / ".claude").iterdir()] == ["settings.json"]
    assert not list(released.glob(".local/state/sentiment/clients/*"))
    assert managers.calls[-1] == "systemctl --user disable --now sentiment.service"

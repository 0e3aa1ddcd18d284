"""What release 0.1.0 set up keeps working, can be renewed, and can be undone."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import Program
from tests.support.service import ANGRY, TOKEN

RELEASED_HOME = Path(__file__).parents[1] / "released/setup-home"
TARGETS = ("claude-code", "cursor", "service")
THEIR_SETTINGS = {
    "model": "opus",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "date"}]}]},
}


@pytest.fixture
def released(tmp_path, home, managers, monkeypatch):
    """That home, moved to a path with no spaces, as its command lines have none."""
    folder = tmp_path / "ada"
    port = os.environ["SENTIMENT_PORT"]
    for source in filter(Path.is_file, RELEASED_HOME.rglob("*")):
        text = source.read_text().replace("/home/ada", str(folder)).replace("18787", port)
        path = folder / source.relative_to(RELEASED_HOME)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(text.replace("/opt/sentiment/bin/python", sys.executable))
        path.chmod(0o600)
    (folder / ".local/state/sentiment").chmod(0o700)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / ".config"))
    monkeypatch.setenv("SENTIMENT_DATA_DIR", str(folder / ".local/state/sentiment"))
    return folder


def read(path):
    return json.loads(path.read_text())


def run_hook(home):
    hook = read(home / ".claude/settings.json")["hooks"]["UserPromptSubmit"][0]["hooks"][0]
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": ANGRY})
    return subprocess.check_output(hook["command"], shell=True, input=event, text=True)


def test_its_unit_starts_the_service_and_its_hook_gets_a_hint(released, sentiment, monkeypatch):
    unit = (released / ".config/systemd/user/sentiment.service").read_text()
    fields = dict(line.split("=", 1) for line in unit.splitlines() if "=" in line)
    variables = dict(
        word.split("=", 1) for word in shlex.split(Path(fields["EnvironmentFile"]).read_text())
    )
    with Program(*shlex.split(fields["ExecStart"]), env=variables) as service:
        service.wait_until(lambda: "seems frustrated" in run_hook(released))

        monkeypatch.setenv("SENTIMENT_TOKEN", variables["SENTIMENT_TOKEN"])
        report = sentiment("doctor", exit_code=1)
        assert report.count("This is an old set-up. While the service is down") == 2
        for fix in re.findall("Fix: sentiment (setup .*)", report):
            sentiment(*fix.split())
        assert "old set-up" not in sentiment("doctor")


def test_its_hook_gives_nothing_to_a_program_that_takes_the_port(released):
    with socket.create_server(("127.0.0.1", int(os.environ["SENTIMENT_PORT"]))) as stranger:
        assert run_hook(released) == ""
        with stranger.accept()[0] as caller:
            received = caller.makefile().read()
    assert received.startswith("GET /healthz")
    assert TOKEN not in received
    assert ANGRY not in received


@pytest.mark.parametrize("renewed", [False, True])
def test_it_is_undone_whole(released, sentiment, managers, renewed):
    for target in TARGETS:
        if renewed:
            sentiment("setup", target)
        sentiment("setup", target, "--undo")
    assert read(released / ".claude/settings.json") == THEIR_SETTINGS
    assert read(released / ".claude.json") == {"mcpServers": {"sentiment": {"command": "mine"}}}
    assert not (released / ".cursor").exists()
    assert not (released / ".config").exists()
    assert not list(released.glob(".local/state/sentiment/clients/*"))
    assert managers.calls[-1] == "systemctl --user disable --now sentiment.service"

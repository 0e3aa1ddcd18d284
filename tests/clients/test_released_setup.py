"""What release 0.1.0 set up keeps working, can be renewed, and can be undone."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import Program
from tests.support.service import ANGRY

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


def test_its_unit_starts_the_service_and_its_hook_gets_a_hint(released):
    unit = (released / ".config/systemd/user/sentiment.service").read_text()
    fields = dict(line.split("=", 1) for line in unit.splitlines() if "=" in line)
    variables = dict(
        word.split("=", 1) for word in shlex.split(Path(fields["EnvironmentFile"]).read_text())
    )
    hook = read(released / ".claude/settings.json")["hooks"]["UserPromptSubmit"][0]["hooks"][0]
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": ANGRY})

    def run_hook():
        return subprocess.check_output(hook["command"], shell=True, input=event, text=True)

    with Program(*shlex.split(fields["ExecStart"]), env=variables) as service:
        service.wait_until(lambda: "seems frustrated" in run_hook())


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

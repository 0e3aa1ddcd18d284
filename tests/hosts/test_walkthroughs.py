"""The walk-throughs for someone with an assistant, and for someone looking back, run as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.history.report.sessions import Session

DOCS = Path(__file__).parents[2] / "docs"

pytestmark = pytest.mark.slow


def follow(page, folder):
    """Runs each shell block, and requires its output to hold any text block that follows it."""
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    outputs = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(), re.DOTALL):
        if language == "sh":
            done = subprocess.run(
                ["bash", "-ec", block], cwd=folder, env=env, capture_output=True, text=True
            )
            assert done.returncode == 0, block + done.stdout + done.stderr
            outputs.append(done.stdout + done.stderr)
        else:
            assert block.strip() in outputs[-1]
    return outputs


def test_connecting_an_assistant(service, home, managers):
    follow("walkthrough-assistant.md", home)
    assert any("systemctl" in call or "launchctl" in call for call in managers.calls)
    assert not any("sentiment" in file.read_text() for file in home.rglob("*.json"))


def test_looking_back(home, monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    project = home / "shop"
    (project / ".git").mkdir(parents=True)
    for day in range(4):
        session = Session(f"s{day}", day, str(project)).says(f"Add page {day}.")
        session.is_refused("npm i", "No, use pnpm.").answers().save(home / ".claude/projects/shop")

    outputs = follow("walkthrough-history.md", project)

    assert "Conversations: 4." in outputs[0] and "Conversations: 4." in outputs[1]
    assert "use pnpm" in (project / "digest.txt").read_text()
    assert "pnpm" not in (project / "shared.html").read_text()

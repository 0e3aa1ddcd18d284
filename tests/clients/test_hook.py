"""The command hook, run as Cursor runs it: the configured line, in a shell, in a project."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import wait_until
from tests.support.service import ANGRY, CALM, service  # noqa: F401


@pytest.fixture
def hook(home, sentiment, tmp_path):
    # A project's own modules must never be run in place of ours.
    (tmp_path / "json.py").write_text("raise SystemExit(2)")

    def run(stdin):
        hooks = json.loads((home / ".cursor/hooks.json").read_text())["hooks"]
        done = subprocess.run(
            hooks["beforeSubmitPrompt"][0]["command"],
            shell=True,
            input=stdin,
            capture_output=True,
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
            timeout=60,
        )
        assert done.returncode == 0
        return json.loads(done.stdout or "{}")

    return run


def prompt(text, conversation="c1"):
    event = {"hook_event_name": "beforeSubmitPrompt", "conversation_id": conversation}
    return json.dumps(event | {"prompt": text}).encode()


async def test_cursors_hook_and_mcp_entry_share_a_session(service, home, sentiment, hook):  # noqa: F811
    sentiment("setup", "cursor")
    # On a loaded machine, the hook may give up on an answer.
    assert wait_until(lambda: hook(prompt(CALM, "c0"))) == {"continue": True}
    assert "seems frustrated" in wait_until(lambda: hook(prompt(ANGRY)).get("additional_context"))

    assert "its last prompt arrived" in sentiment("doctor")

    entry = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["sentiment"]
    assert entry["url"] == f"{service.url}/mcp"
    async with service.mcp(entry["headers"]) as client:
        state = (await client.call_tool("get_state")).structured_content
    assert (state["session_id"], state["emotion"]) == ("c1", "frustrated")

    for junk in (b"", b"\xff{", b"[]", b"x" * 5_000_000):
        assert hook(junk) in ({}, {"continue": True})


def test_the_prompt_goes_on_when_the_service_is_down_or_hangs_or_the_receipt_is_gone(
    sentiment, hook
):
    sentiment("setup", "cursor")
    assert hook(prompt(ANGRY)) == {}
    with socket.create_server(("127.0.0.1", int(os.environ["SENTIMENT_PORT"]))):
        assert hook(prompt(ANGRY)) == {}
    Path(os.environ["SENTIMENT_DATA_DIR"], "clients/cursor.json").unlink()
    assert hook(prompt(ANGRY)) == {}

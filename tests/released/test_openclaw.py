"""What releases 0.1.0 and 0.2.0 set up in OpenClaw keeps working.

Their set-up copied the plugin and the hook out of the clone, and their receipts hold those copies.
"""

import json
import os
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from sentiment_hosts.openclaw.checks import examine
from sentiment_hosts.setup.plan import read_receipt
from tests.support.openclaw import SOURCES, converse, needs_openclaw, node, openclaw_path
from tests.support.service import ANGRY, CALM, service  # noqa: F401

pytestmark = [pytest.mark.integration, needs_openclaw]

BOOTSTRAP = """
const [handler, workspaceDir] = process.argv.slice(1);
const context = { workspaceDir, bootstrapFiles: [] };
const event = { type: "agent", action: "bootstrap", sessionKey: "agent:main:main", context };
await (await import(handler)).default(event);
console.log(context.bootstrapFiles[0]?.content);
"""


@pytest.fixture(params=["0.1.0", "0.2.0"])
def released(request):
    return Path(__file__).with_name("openclaw") / request.param


@pytest.fixture
def state(tmp_path, released):
    """OpenClaw's folder as that release left it."""

    def moved(name):
        return (released / name).read_text().replace("/home/ada", str(tmp_path))

    files = {
        tmp_path / ".openclaw/openclaw.json": moved("openclaw.json"),
        tmp_path / "data/clients/openclaw.json": moved("plugin-receipt.json"),
    }
    for receipt in ("plugin-receipt.json", "hook-receipt.json"):
        files |= json.loads(moved(receipt))["plan"]["files"]
    for path, text in files.items():
        Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        Path(path).write_text(text)
    (tmp_path / "data").chmod(0o700)
    return tmp_path / ".openclaw"


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def sentiment(state, *args, stdin=""):
    home = state.parent
    env = {"HOME": str(home), "SENTIMENT_DATA_DIR": str(home / "data"), "PATH": openclaw_path()}
    command = [sys.executable, "-m", "sentiment_cli", *args]
    subprocess.run(command, env=os.environ | env, input=stdin, text=True, check=True)


def test_its_plugin_works_with_this_service_and_its_opt_outs_outlast_an_upgrade(state, service):  # noqa: F811
    plugin = state / "sentiment/plugin"
    settings = {"url": service.url, "token": service.token, "deadlineMs": 5000}
    old = converse(plugin, state, settings, CALM, ANGRY, "/mood", "/mood wrong tired", "/mood off")
    calm, angry, mood, verdict, off = old["given"]
    assert (calm, verdict, old["log"]) == (None, "Thanks, corrected.", "")
    assert "seems frustrated" in angry and "frustrated" in mood and "forgotten" in off

    sentiment(state, "setup", "openclaw")
    assert names_in(plugin) == names_in(SOURCES / "plugin")
    opted_out, _, back = converse(plugin, state, settings, ANGRY, "/mood on", ANGRY)["given"]
    assert opted_out is None
    assert "seems frustrated" in back


def test_the_doctor_asks_for_a_new_set_up_only_if_a_guest_can_join(state):
    receipt = read_receipt(state.parent / "data/clients/openclaw.json")
    assert list(examine(receipt)) == []
    config = json.loads((state / "openclaw.json").read_text())
    (state / "openclaw.json").write_text(json.dumps(config | {"channels": {"telegram": {}}}))
    failures = [finding.fix for finding in examine(receipt) if finding.level == "fail"]
    assert failures == ["sentiment setup openclaw"]


def test_its_hook_takes_todays_scratchpad(state):
    sentiment(state, "scratchpad", "-", stdin=json.dumps([{"role": "user", "content": ANGRY}]))
    handler = state / "hooks/sentiment-inject/handler.js"
    assert "**Style:** concise" in node("--eval", BOOTSTRAP, handler, state / "workspace")


def test_its_scratchpad_is_injected_and_replaced_as_our_own(state, released):
    path = state / "workspace/SCRATCHPAD.md"
    path.parent.mkdir()
    now = f"Updated: {datetime.now(UTC).isoformat()}"
    path.write_text(re.sub(r"Updated: \S+", now, (released / path.name).read_text()))
    handler = SOURCES / "hook/handler.js"
    assert "**Style:** concise" in node("--eval", BOOTSTRAP, handler, path.parent)

    sentiment(state, "scratchpad", "-", stdin="[]")
    assert names_in(path.parent) == {path.name}
    assert "**Style:** neutral" in path.read_text()

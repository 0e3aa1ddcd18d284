"""The hooks and the MCP entry in the real Claude Code, with a mock model and no outside traffic."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.model import REPLY, start_model
from tests.support.processes import PATIENCE_SECONDS
from tests.support.service import ANGRY, CALM, service  # noqa: F401

CLAUDE = Path(__file__).parents[2] / ".tools/claude-code/node_modules/.bin/claude"
HINT = "The user seems frustrated"

pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(not CLAUDE.exists(), reason="Run scripts/install/claude-code"),
]


@pytest.fixture
def model():
    with start_model() as model:
        yield model


def ask(home, model, prompt):
    """Return the session's id and all that the model was sent."""
    env = {
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }
    model.requests.clear()
    command = [CLAUDE, "--print", "--output-format=json", "--allowedTools=mcp__sentiment"]
    printed = subprocess.check_output(
        command, input=prompt, text=True, env=env, cwd=home, timeout=PATIENCE_SECONDS
    )
    outcome = json.loads(printed)
    assert outcome["result"] == REPLY
    return outcome["session_id"], json.dumps(model.requests)


def test_claude_code_gets_the_hint_and_reads_its_own_session(service, home, sentiment, model):  # noqa: F811
    sentiment("setup", "claude-code")
    assert HINT not in ask(home, model, CALM)[1]

    model.next_call = ("mcp__sentiment__get_state", {})
    session_id, _ = ask(home, model, ANGRY)
    first, last = model.requests[0], model.requests[-1]
    assert HINT in json.dumps(first)
    blocks = [block for message in last["messages"] for block in message["content"]]
    result = str([b for b in blocks if isinstance(b, dict) and b["type"] == "tool_result"])
    assert session_id in result
    assert "frustrated" in result

    # What docs/clients.md says that Claude Code itself keeps.
    assert HINT in next(home.glob(f".claude/projects/*/{session_id}.jsonl")).read_text()
    assert "ok    claude-code" in sentiment("doctor")

    service.program.stop()
    assert HINT not in ask(home, model, ANGRY)[1]

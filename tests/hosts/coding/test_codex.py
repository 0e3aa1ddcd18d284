"""The hooks and the MCP entry in the real Codex, with a mock model and no outside traffic."""

import re
import subprocess

from sentiment_engine import HINT_LABEL, WITHDRAWAL
from sentiment_engine.authorship.machine_text import DIGEST_LABEL
from tests.hosts.coding.programs import CODEX, needs, prepare_codex
from tests.hosts.coding.terminal import open_terminal
from tests.support.processes import PATIENCE_SECONDS, wait_until
from tests.support.service import ANGRY

pytestmark = needs(CODEX)


def test_codex_is_hinted_once_the_hooks_are_trusted(
    home, project, model, chat_in, sentiment, check_digest
):
    env = prepare_codex(home, project, model)
    settings = home / ".codex/config.toml"
    theirs = settings.read_text()
    assert "only once you trust it" in sentiment("setup", "codex")
    assert "only once you trust it" in sentiment("doctor")

    with open_terminal([CODEX], env, project) as terminal:
        terminal.wait_for("Trust all")
        terminal.choose("Down", "› 2. Trust all")
        terminal.press("Enter")
        terminal.wait_for("Ask Codex")
        chat = chat_in(terminal)
        terminal.say("/mcp")
        terminal.wait_for("sentiment: connected")
        model.next_call = ("mcp__sentiment__get_state", {})
        assert f"{HINT_LABEL} The user seems frustrated" in chat.turn(ANGRY)
        assert chat.sessions[0] in str(model.requests).rpartition("function_call_output")[2]
        assert WITHDRAWAL in chat.turn("Perfect, that works now. Thank you very much.")

        model.may_answer.clear()
        assert chat.send("Now please rename that column.").count(WITHDRAWAL) == 1
        terminal.press("Escape")
        terminal.wait_for("Conversation interrupted")
        model.may_answer.set()
        wait_until(lambda: "interrupt" in chat.actions)

        assert "sentiment-rules" not in str(model.requests)
        skill = (home / ".codex/skills/sentiment-rules/SKILL.md").read_text()
        [command] = re.findall(r"```sh\n(.*)", skill)
        # As the skill asks: run the command, and read and delete the file that it names.
        then_read = 'f=$(sed -n "s/^Read all of it in //p"); cat "$f"; rm "$f"'
        arguments = {"cmd": f"{command} | ({then_read})", "yield_time_ms": 30_000}
        model.next_call = ("exec_command", arguments)
        assert "--digest" in chat.command("$sentiment-rules ", DIGEST_LABEL)
        check_digest(chat, turns_before=3)
    assert "its last prompt arrived" in sentiment("doctor")

    for options in ([], ["--ephemeral"]):
        script = [CODEX, "exec", "--skip-git-repo-check", *options, ANGRY]
        model.requests.clear()
        subprocess.run(
            script, input=b"", env=env, cwd=project, timeout=PATIENCE_SECONDS, check=True
        )
        assert ANGRY in str(model.requests)
        assert HINT_LABEL not in str(model.requests)
    assert len(chat.sessions) == 1

    sentiment("setup", "codex", "--undo")
    assert not (home / ".codex/hooks.json").exists()
    assert set(theirs.splitlines()) <= set(settings.read_text().splitlines())
    assert "mcp_servers" not in settings.read_text()

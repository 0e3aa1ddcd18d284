"""The hooks and the MCP entry in the real Gemini CLI, with a mock model and no outside traffic."""

import json
import subprocess

from sentiment_engine import HINT_LABEL, WITHDRAWAL
from sentiment_engine.authorship.slash_commands import MOOD_PROMPT_OPENING
from tests.hosts.coding.programs import GEMINI, needs, prepare_gemini
from tests.hosts.coding.terminal import open_terminal
from tests.support.processes import PATIENCE_SECONDS, wait_until
from tests.support.service import ANGRY

pytestmark = needs(GEMINI)


def test_gemini_is_hinted_and_reads_its_own_session(
    home, project, model, chat_in, sentiment, check_digest
):
    env = prepare_gemini(home, project, model)
    settings = home / ".gemini/settings.json"
    theirs = json.loads(settings.read_text())
    (project / "ticket.txt").write_text(ANGRY)
    sentiment("setup", "gemini")
    (home / ".gemini/commands").mkdir(exist_ok=True)
    (home / ".gemini/commands/stern.toml").write_text(f'prompt = "A template: {ANGRY}"')

    with open_terminal(
        [GEMINI, "--allowed-tools=mcp_sentiment_get_state"], env, project
    ) as terminal:
        terminal.wait_for("Type your message")
        chat = chat_in(terminal)
        request = chat.turn("Please read @ticket.txt and draft a kind reply to it.")
        assert ANGRY in request
        assert HINT_LABEL not in request
        assert HINT_LABEL not in chat.command("/stern", "A template:")
        assert chat.state["window_size"] == 1

        model.next_call = ("mcp_sentiment_get_state", {})
        assert f"{HINT_LABEL} The user seems frustrated" in chat.turn(ANGRY)
        assert chat.sessions[0] in json.dumps(model.requests[-1]).partition("functionResponse")[2]

        terminal.say("/commands reload")  # It lists them before a Python server has started.
        terminal.wait_for("reloaded")  # It says so before it has finished.
        terminal.wait_for_command("/moo", "Show how this conversation is being read")
        assert "frustrated" in chat.command("/mood", MOOD_PROMPT_OPENING)

        assert WITHDRAWAL in chat.turn("Perfect, that works now. Thank you very much.")
        assert chat.turn("Now please rename that column.").count(WITHDRAWAL) == 1

        assert "sentiment-rules" not in json.dumps(model.requests)
        turns, replies = chat.state["window_size"], chat.replies
        terminal.say("/sentiment-rules")
        terminal.wait_for("Allow once")
        terminal.press("Enter")
        chat.wait_for_reply(replies)
        check_digest(chat, turns)

        terminal.say("/clear")
        wait_until(lambda: ANGRY not in terminal.screen)
        assert "frustrated" not in chat.command("/mood", MOOD_PROMPT_OPENING)
    assert "its last prompt arrived" in sentiment("doctor")

    heard = set(chat.sessions)
    for script, piped in ([GEMINI, "--prompt", ANGRY], b""), ([GEMINI], ANGRY.encode()):
        model.requests.clear()
        subprocess.run(
            script, input=piped, env=env, cwd=project, timeout=PATIENCE_SECONDS, check=True
        )
        assert ANGRY in str(model.requests)
        assert HINT_LABEL not in str(model.requests)
    assert set(chat.sessions) == heard

    sentiment("setup", "gemini", "--undo")
    assert json.loads(settings.read_text()).items() >= theirs.items()
    assert "sentiment" not in settings.read_text()

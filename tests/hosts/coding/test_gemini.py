"""The hooks and the MCP entry in the real Gemini CLI, with a mock model and no outside traffic."""

import json

from sentiment_engine import HINT_LABEL, WITHDRAWAL
from tests.hosts.coding.programs import GEMINI, needs, prepare_gemini
from tests.hosts.coding.terminal import open_terminal
from tests.support.service import ANGRY

pytestmark = needs(GEMINI)


def test_gemini_is_hinted_and_reads_its_own_session(home, project, model, chat_in, sentiment):
    env = prepare_gemini(home, project, model)
    settings = home / ".gemini/settings.json"
    theirs = json.loads(settings.read_text())
    (project / "ticket.txt").write_text(ANGRY)
    sentiment("setup", "gemini")

    with open_terminal(
        [GEMINI, "--allowed-tools=mcp_sentiment_get_state"], env, project
    ) as terminal:
        terminal.wait_for("Type your message")
        chat = chat_in(terminal)
        request = chat.turn("Please read @ticket.txt and draft a kind reply to it.")
        assert ANGRY in request
        assert HINT_LABEL not in request

        model.next_call = ("mcp_sentiment_get_state", {})
        assert f"{HINT_LABEL} The user seems frustrated" in chat.turn(ANGRY)
        assert chat.sessions[0] in json.dumps(model.requests[-1]).partition("functionResponse")[2]

        assert WITHDRAWAL in chat.turn("Perfect, that works now. Thank you very much.")
        assert chat.turn("Now please rename that column.").count(WITHDRAWAL) == 1
    assert "its last prompt arrived" in sentiment("doctor")

    sentiment("setup", "gemini", "--undo")
    assert json.loads(settings.read_text()).items() >= theirs.items()
    assert "sentiment" not in settings.read_text()

"""Who `sentiment watch` and a plain `sentiment mood` choose to show."""

import json
import re

import pytest

from tests.support.commands import HOSTILE, is_plain, sentiment
from tests.support.events import HURRIED, SETBACK
from tests.support.processes import Sentiment
from tests.support.service import ANGRY, CALM

SCREEN = {"TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "120", "LINES": "16"}

pytestmark = pytest.mark.slow


def test_plain_mood_shows_the_latest_conversation_while_main_is_empty(service):
    assert "No recent messages" in sentiment("mood").stdout
    service.push(CALM, "earlier")
    service.push(ANGRY, HOSTILE)
    service.push(ANGRY, "was-reset")
    service.http.delete("/v1/sessions/was-reset")
    shown = sentiment("mood").stdout
    assert "latest conversation" in shown and "frustrated" in shown and is_plain(shown)
    assert json.loads(sentiment("mood", "--json").stdout)["session_id"] == HOSTILE
    assert "No recent messages" in sentiment("mood", "main").stdout

    service.push(CALM, "main")
    service.push(ANGRY, "later")
    assert json.loads(sentiment("mood", "--json").stdout)["session_id"] == "main"


def test_watch_puts_those_who_need_attention_first_and_filters(service):
    acme = {"labels": {"tenant": "acme"}}
    service.push("this is useless, let me talk to a real person right now", "zoe", **acme)
    service.push(ANGRY, "yann", **acme)
    service.push(HURRIED, "ada", **acme)
    service.push(ANGRY, "stranger", labels={"tenant": "other"})
    for role, content in [("user", CALM), ("assistant", "Done."), ("user", SETBACK)]:
        service.push(content, "let-down", role, **acme)
    for number in reversed(range(9, 70)):  # More than a screen holds, and all of them newer.
        service.push(CALM, f"calm-{number}", **acme)
    options = ["watch", "--label", "tenant=acme"]
    with (
        Sentiment(*options, env=service.env | SCREEN) as board,
        Sentiment(*options, "--mood", "frustrated", env=service.env) as lines,
    ):
        board.wait_for_output("Strategy changes")
        places = [board.output.index(name) for name in ("zoe", "yann", "ada", "calm-9")]
        assert re.search(r"let-down.*\d\.\d\d ×1", board.output)
        assert board.output.index("let-down") < board.output.index("calm-9")
        assert places == sorted(places) and "wants human" in board.output
        assert "stranger" not in board.output

        lines.wait_for_output("Watching")
        service.push(HURRIED, "hurried", **acme)
        service.push(ANGRY, "another-stranger")
        service.push(ANGRY, "ada")
        lines.wait_for_output("ada  frustrated")
        [line] = lines.output.splitlines()[1:]
        assert "concise → concise" in line and line.endswith("tenant=acme")
    assert "NAME=VALUE" in sentiment("watch", "--label", "acme", exit_code=1).stderr

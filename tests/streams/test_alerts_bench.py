"""bench/alerts.py counts as its docstring says, and prints none of the text."""

from bench.alerts import conversation_figures, line_figures
from sentiment_engine import Engine
from tests.support.commands import save, user
from tests.support.events import ASKS_FOR_HUMAN, FURIOUS
from tests.support.service import CALM


def test_an_alert_is_judged_only_by_the_labels_of_its_turn(tmp_path):
    labels = ({"frustration": 1}, {"frustration": 0}, {})
    chats = [{"id": str(n), "messages": [user(FURIOUS, labels=e)]} for n, e in enumerate(labels)]
    file = save(tmp_path / "chats.jsonl", *chats, {"id": "calm", "messages": [user(CALM)]})

    heading, *_, angry = conversation_figures(file, Engine())
    assert heading == "chats.jsonl: 4 conversations, of which 3 raise an alert"
    assert "75.0 for each 100" in angry and "bear out 1 of the 2" in angry


def test_each_line_is_a_conversation_of_its_own(tmp_path):
    file = tmp_path / "lines.txt"
    file.write_text("\n".join([ASKS_FOR_HUMAN, "", ASKS_FOR_HUMAN, FURIOUS, CALM]))
    assert line_figures(file, Engine()) == "2 of 4 raise wants_human, and 3 any alert"

"""`mood`, `replay`, `feedback`, `scratchpad` and `watch`, against a real service."""

import json
from contextlib import ExitStack

import pytest

from sentiment_cli.commands.replay import shifted
from sentiment_engine import Message
from sentiment_history.transcripts import Entry
from tests.support.commands import (
    FIXTURES,
    HOSTILE,
    START,
    is_plain,
    minutes_ago,
    save,
    sentiment,
    user,
)
from tests.support.processes import Sentiment, free_port
from tests.support.service import ANGRY, CALM, start_service

FRUSTRATED = FIXTURES / "frustrated-debug.json"


@pytest.fixture(scope="module")
def running():
    with start_service() as started:
        yield started


@pytest.fixture(autouse=True)
def service(running, monkeypatch):
    for name in ("SENTIMENT_PORT", "SENTIMENT_TOKEN"):
        monkeypatch.setenv(name, running.env[name])
    for session in running.http.get("/v1/sessions").json()["sessions"]:
        if session.isprintable() and "." not in session:
            running.http.delete(f"/v1/sessions/{session}")
    return running


@pytest.mark.parametrize("session", ["main", "..", "a/b?c#d%20 é", HOSTILE], ids=ascii)
def test_mood_explains_any_session(service, session):
    service.push(ANGRY, session)
    assert "frustrated" in sentiment("mood", session).stdout
    output = sentiment("mood", session, "--json").stdout
    assert is_plain(output)
    assert json.loads(output)["session_id"] == session


def test_replay_ends_now_with_the_reading_that_analyze_gives(service):
    assert "into main" in sentiment("replay", FRUSTRATED).stdout
    expected = json.loads(sentiment("analyze", FRUSTRATED, "--json").stdout)
    found = service.read()
    assert found["strategy"] == expected["strategy"]
    assert found["state"] | {"timestamp": 0} == expected["state"] | {"timestamp": 0}


def test_a_second_replay_counts_again_unless_it_resets(service, tmp_path):
    path = save(tmp_path / "a.json", [user(CALM, id="same")])
    sizes = []
    for options in ([], [], ["--reset"]):
        sentiment("replay", path, "--session", "twice", *options)
        sizes.append(service.read("twice")["state"]["window_size"])
    assert sizes == [1, 2, 1]


def test_shifting_keeps_the_gaps_around_late_and_untimed_messages():
    messages = [Message("user", "hi", time and START + time) for time in (None, 10, None, 70, 40)]
    entries = [Entry(None, each.timestamp, message=each) for each in messages]
    assert [each["timestamp"] for each in shifted(entries, 1000)] == [940, 940, 940, 1000, 1000]


def test_several_conversations_go_to_their_own_sessions(service, tmp_path):
    reset = {"type": "reset", "session_id": "b"}
    path = save(tmp_path / "a.jsonl", *(user(ANGRY, session_id=name) for name in "ab"), reset)
    sentiment("replay", path)
    assert [service.read(name)["strategy"]["style"] for name in "ab"] == ["concise", "neutral"]
    assert "--conversation" in sentiment("replay", path, "--session=c", exit_code=2).stderr


def test_a_broken_file_changes_no_session(service, tmp_path):
    path = save(tmp_path / "a.jsonl", *[user(ANGRY)] * 20, {"role": "user"})
    assert "line 21" in sentiment("replay", path, exit_code=1).stderr
    assert service.read()["state"]["window_size"] == 0


def test_verdicts_take_effect_and_can_be_exported_and_erased(service):
    service.push(ANGRY, "judged")
    sentiment("feedback", "right", "--session", "judged")
    assert "tired" in sentiment("feedback", "wrong", "Tired", "--session", "judged").stdout
    assert service.read("judged")["strategy"]["style"] == "gentle"
    exported = sentiment("feedback", "export").stdout
    verdicts = [
        (each["verdict"], each["actual"]) for each in map(json.loads, exported.splitlines())
    ]
    assert verdicts == [("right", None), ("wrong", "tired")]
    assert "judged" not in exported
    assert sentiment("feedback", "erase").stdout == "Erased 2 verdicts.\n"
    assert sentiment("feedback", "export").stdout == ""
    assert "no reading" in sentiment("feedback", "right", exit_code=1).stderr


def test_the_scratchpad_takes_the_services_reading_while_one_person_is_there(service):
    service.push(ANGRY, timestamp=minutes_ago(1))
    assert "**Style:** concise" in sentiment("scratchpad", "--output=-").stdout
    service.push(CALM, "agent:main:main|telegram:2")
    assert "**Style:** neutral" in sentiment("scratchpad", "--service", "--output=-").stdout


@pytest.mark.slow
def test_the_scratchpad_notices_a_second_person_behind_many_newer_sessions():
    with start_service() as crowded, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENTIMENT_PORT", str(crowded.port))
        patch.setenv("SENTIMENT_TOKEN", crowded.token)
        crowded.push(CALM, "agent:main:main|telegram:2")
        for number in range(1000):
            crowded.push("hi", f"other-{number}")
        crowded.push(ANGRY)
        assert "**Style:** neutral" in sentiment("scratchpad", "--service", "--output=-").stdout


@pytest.mark.parametrize(
    "command", [["mood"], ["watch"], ["replay", FRUSTRATED], ["feedback", "erase"]]
)
def test_a_service_that_is_not_running_is_named_with_the_fix(monkeypatch, command):
    monkeypatch.setenv("SENTIMENT_PORT", str(free_port()))
    assert "sentiment serve" in sentiment(*command, exit_code=1).stderr


def test_a_wrong_token_is_explained_and_not_shown(monkeypatch):
    monkeypatch.setenv("SENTIMENT_TOKEN", "not-the-token-0123456789")
    error = sentiment("mood", exit_code=1).stderr
    assert "sentiment token" in error
    assert "not-the-token" not in error


def test_the_token_goes_to_no_proxy(monkeypatch):
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    assert "No recent messages" in sentiment("mood", "main").stdout


@pytest.mark.slow
def test_watch_shows_sessions_and_changes_through_a_restart():
    same_port = {"SENTIMENT_PORT": str(free_port())}
    screen = {"TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "200", "LINES": "30"}
    with ExitStack() as watchers:
        with start_service(env=same_port) as first:
            first.push(CALM, "earlier")
            board = watchers.enter_context(Sentiment("watch", env=first.env | screen))
            lines = watchers.enter_context(Sentiment("watch", env=first.env))
            board.wait_for_output("earlier")
            lines.wait_for_output("Watching")
        lines.wait_for_output("Changes are missed")
        board.wait_for_output("Changes are missed")
        with start_service(env=same_port) as second:
            lines.wait_until(lambda: lines.output.count("Watching") == 2)
            board.wait_for_output("0 sessions")
            second.push(ANGRY, HOSTILE)
            lines.wait_for_output("neutral → concise")
            board.wait_for_output("→")
        assert is_plain(lines.output)
        assert "\\x1b[31m\\x1b]0;title\\x07\\x9b[bold]<b>" in board.output
        assert "\x07" not in board.output

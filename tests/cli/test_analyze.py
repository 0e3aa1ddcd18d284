"""`sentiment analyze`: its views, its JSON and its plots."""

import dataclasses
import json
import os
import pty
import subprocess
import sys
import zipfile
from contextlib import suppress
from xml.etree import ElementTree

import pytest

from sentiment_cli.views.plot import draw
from sentiment_engine import DIMENSIONS, Engine, Message, reasons
from sentiment_history.conversation_summary import ReadTurn
from tests.support.commands import FIXTURES, HOSTILE, START, is_plain, save, sentiment, user
from tests.support.events import ASKS_FOR_HUMAN, NOT_UNDERSTOOD
from tests.support.service import ANGRY, CALM

FRUSTRATED = FIXTURES / "frustrated-debug.json"


def library_reading(path):
    return Engine().analyze(Message(**each) for each in json.loads(path.read_text())["messages"])


def analyzed(*args, **options):
    lines = sentiment("analyze", "--json", *args, **options).stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.json")), ids=lambda path: path.stem)
def test_json_is_the_librarys_reading_from_a_file_or_a_pipe(path):
    reading = json.loads(json.dumps(dataclasses.asdict(library_reading(path))))
    del reading["hint"], reading["hint_withheld"]
    [printed] = analyzed(path)
    assert [printed] == analyzed("-", stdin=path.read_bytes())
    assert printed == reading | {"alerts": printed["alerts"]}


def test_every_view_shows_the_alerts_that_a_chat_would_have_raised(tmp_path):
    failure = {"role": "assistant", "content": NOT_UNDERSTOOD}
    asked = [user("Where is my parcel?"), failure, user("Order 4411"), failure, user("A lamp")]
    path = save(tmp_path / "chat.jsonl", *asked, failure, user(ASKS_FOR_HUMAN))

    turns = [json.loads(line) for line in sentiment("analyze", path, "--turns").stdout.splitlines()]
    assert [turn["alerts"] for turn in turns] == [[], [], [], ["stuck", "wants_human"]]
    raised = [{"turn": 3, "reason": "stuck"}, {"turn": 4, "reason": "wants_human"}]
    assert analyzed(path)[0]["alerts"] == raised
    view = sentiment("analyze", path).stdout
    assert view.index("A lamp") < view.index("alert: stuck") < view.index(ASKS_FOR_HUMAN)
    assert "raised: stuck 1, wants_human 1." in sentiment("analyze", tmp_path).stdout


def test_the_view_shows_each_of_the_persons_turns_with_its_style_and_reasons(tmp_path):
    path = save(
        tmp_path / "chat.jsonl",
        user(CALM, START, timezone="Asia/Tokyo"),
        {"role": "assistant", "content": "Added."},
        user("<task-notification>FAILED</task-notification>"),
        user(ANGRY, START + 120_000, timezone="Asia/Tokyo"),
    )
    lines = sentiment("analyze", path).stdout.splitlines()
    assert lines[0] == "2026-01-01 (JST)"
    assert [line for line in lines if line[:3] in ("1  ", "2  ", "3  ")] == [
        f"1  19:00  neutral      {CALM}",
        f"2  19:02  concise      {ANGRY}",
    ]
    setback, alert, scores, why = lines[lines.index("") - 4 : lines.index("")]
    assert alert.strip() == "alert: angry"
    assert setback.split()[0] == "setback"
    assert scores.split()[0] == "frustration"
    assert why.strip().split("; ")[0] in reasons(Engine().analyze([Message("user", ANGRY)]).state)


@pytest.mark.parametrize("stray", [4_000_000_000_000, START + 30 * 86_400_000, 1_000_000_000_000])
def test_a_wrong_clock_neither_wipes_nor_freezes_the_window(tmp_path, stray):
    times = [START, stray, START + 60_000, START + 120_000]
    [reading] = analyzed(save(tmp_path / "chat.json", [user(ANGRY, time) for time in times]))
    assert (reading["state"]["window_size"], reading["state"]["timestamp"]) == (4, times[-1])


def test_a_reset_empties_the_window(tmp_path):
    [reading] = analyzed(save(tmp_path / "a.jsonl", user(ANGRY), {"type": "reset"}, user(CALM)))
    assert (reading["state"]["window_size"], reading["strategy"]["style"]) == (1, "neutral")


@pytest.fixture
def two(tmp_path):
    angry = {"title": "Bad day", "messages": [user(CALM), user(ANGRY)], "id": "a"}
    return save(tmp_path / "two.jsonl", angry, {"id": "b", "messages": [user(CALM)]})


def test_several_conversations_give_a_line_each_with_the_most_setbacks_first(tmp_path):
    stop = {"type": "action", "action": "interrupt"}
    path = save(
        tmp_path / "three.jsonl",
        {"id": "calm", "messages": [user(CALM)]},
        {"id": "a", "title": "Bad day", "messages": [user(CALM, START), stop, user(ANGRY)]},
        {
            "id": "b",
            "title": "Stuck",
            "messages": [
                user(CALM),
                user("same error"),
                user("it prints a warning, not the total"),
            ],
        },
    )
    lines = sentiment("analyze", path).stdout.splitlines()
    b, a, calm, total = map(str.split, lines[1:5])
    assert (b[:2], b[-2:]) == (["2", "3"], ["Stuck", "b"])
    assert (a[:2], a[3:]) == (["1", "2"], ["concise", "2026-01-01", "Bad", "day", "a"])
    assert (calm[:2], calm[4], calm[-1]) == ([".", "1"], CALM.split()[0], "calm")
    assert total == ["3", "6", "in", "3", "conversations"]
    assert lines[6].startswith("Causes of the setbacks: something does not work ")
    styles = [(each["id"], each["strategy"]["style"]) for each in analyzed(path)]
    assert styles == [("calm", "neutral"), ("a", "concise"), ("b", "neutral")]


def test_turns_are_json_lines_with_the_librarys_reading_of_each(two):
    turns = [json.loads(line) for line in sentiment("analyze", two, "--turns").stdout.splitlines()]
    assert [(each["conversation"], each["text"]) for each in turns] == [
        ("a", CALM),
        ("a", ANGRY),
        ("b", CALM),
    ]
    reading = Engine().analyze([Message("user", CALM), Message("user", ANGRY)])
    expected = json.loads(json.dumps(dataclasses.asdict(reading)))
    fields = ["conversation", "timestamp", "text", "state", "strategy", "hint", "alerts"]
    assert list(turns[1]) == fields
    assert all(turns[1][name] == expected[name] for name in ("state", "strategy", "hint"))


def test_a_file_in_which_only_machines_speak_has_no_turns(tmp_path):
    path = save(tmp_path / "a.json", [user("[cron: nightly] URGENT")])
    result = sentiment("analyze", path, "--turns")
    assert (result.stdout, result.stderr) == ("", "No turn holds a person's words.\n")
    assert analyzed(path)[0]["state"]["window_size"] == 0


@pytest.fixture
def deaf(tmp_path):
    """Settings under which nothing is frustration."""
    path = tmp_path / "deaf.toml"
    path.write_text("[engine.weights.frustration]\nbias = -20")
    return path


def test_other_settings_are_tried_on_labelled_conversations(tmp_path, deaf):
    messages = [user(CALM, labels={"frustration": 0}), user(ANGRY, labels={"frustration": 1})]
    path = save(tmp_path / "a.jsonl", {"id": "a", "accept": ["concise"], "messages": messages})
    lines = sentiment("analyze", path, "--against", deaf).stdout.splitlines()
    assert lines[0] == "a" and lines[1].split()[:5] == [
        "2",
        "frustrated",
        "->",
        "neutral",
        ANGRY.split()[0],
    ]
    assert "1 of 2 turns would change, in 1 of 1 conversations" in lines[3]
    assert lines[-2:] == [
        "Accuracy on 2 labelled turns: 100.0% now, 50.0% under the other settings.",
        "Accuracy on 1 labelled endings: 100.0% now, 0.0% under the other settings.",
    ]
    assert "0 of 2 turns" in sentiment("analyze", path, "--against", deaf, "--config", deaf).stdout


@pytest.mark.parametrize("tool", ["plain", "kcat", "rpk"])
def test_other_settings_are_tried_on_a_dump_of_the_topic(tmp_path, deaf, tool):
    records = [
        ("s1", user(CALM, labels={"tenant": "acme"})),
        ("s2", {"type": "action", "action": "refusal"}),
        ("s2", user(ANGRY, id="m1")),
        ("s2", {"type": "feedback", "verdict": "right"}),
    ]
    value, time = ("payload", "ts") if tool == "kcat" else ("value", "timestamp")
    lines = [
        {**record, "session_id": key, "timestamp": START}
        if tool == "plain"
        else {"topic": "t", "offset": 0, "key": key, value: json.dumps(record), time: START}
        for key, record in records
    ]
    [result] = analyzed(save(tmp_path / "dump.jsonl", *lines), "--against", deaf)
    [change] = result["changes"]
    assert (change["conversation"], change["turn"], change["timestamp"]) == ("s2", 1, START)
    assert (change["current"]["mood"], change["other"]["mood"]) == ("frustrated", None)
    assert (result["turns"], result["turn_accuracy"]["labelled"]) == (2, 0)


def test_one_of_several_is_chosen_by_id_or_title(two):
    by_id = sentiment("analyze", two, "--conversation", "a").stdout
    assert ANGRY in by_id
    assert sentiment("analyze", two, "--conversation", "Bad day").stdout == by_id
    assert (
        "no conversation has" in sentiment("analyze", two, "--conversation=c", exit_code=1).stderr
    )


def test_a_broken_file_in_a_folder_is_named_and_the_others_are_still_read(tmp_path):
    (tmp_path / "a.json").write_text('[{"role": "user"')
    save(tmp_path / "b.json", [user(ANGRY)])
    save(tmp_path / "package.json", {"name": "other"})
    result = sentiment("analyze", tmp_path, exit_code=1)
    assert "a.json, line 1: not valid JSON" in result.stderr
    assert "skipped: 1" in result.stderr
    assert result.stdout.splitlines()[1].split()[-1] == "b"


def on_a_terminal(*args, stdout=None):
    """What `sentiment analyze` shows there."""
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "sentiment_cli", "analyze", *args]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=stdout or terminal, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
            while chunk := file.read(4096):
                shown += chunk
    return shown


def test_a_folder_shows_a_progress_bar_on_a_terminal():
    shown = on_a_terminal(FIXTURES)
    assert shown.index(b"Reading") < shown.index(b"%") < shown.index(b"frustrated-debug")


def test_turns_reach_their_file_while_a_progress_bar_shows(tmp_path):
    with (tmp_path / "turns.jsonl").open("w") as file:
        assert b"Reading" in on_a_terminal(FIXTURES, "--turns", stdout=file)
    assert (tmp_path / "turns.jsonl").read_text() == sentiment(
        "analyze", FIXTURES, "--turns"
    ).stdout


def test_configured_extractors_are_loaded(tmp_path, monkeypatch):
    (tmp_path / "my_extractors.py").write_text(
        "from sentiment_engine import Signal\n"
        "class Always:\n"
        "    name, dimension, weight = 'always', 'urgency', 1.0\n"
        "    def observe(self, turn): return {'seen': 1.0}\n"
        "    def signal(self, observed): return Signal('always', 1.0, 1.0)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    settings = tmp_path / "settings.toml"
    settings.write_text('extractors = ["my_extractors:Always"]')
    path = save(tmp_path / "chat.json", [user(CALM)])
    assert analyzed(path, "--config", settings)[0]["strategy"]["style"] == "concise"
    settings.write_text('extractors = ["my_extractors:Missing"]')
    assert "cannot load" in sentiment("analyze", path, "--config", settings, exit_code=1).stderr


@pytest.mark.parametrize("options", [[], ["--json"]])
@pytest.mark.parametrize("count", [1, 2])
def test_control_characters_stay_text(tmp_path, options, count):
    conversation = {"id": HOSTILE + "\ud83d", "title": HOSTILE, "messages": [user(HOSTILE)]}
    output = sentiment("analyze", save(tmp_path / "a", *[conversation] * count), *options).stdout
    assert is_plain(output)
    assert options or "\\x1b[31m" in output


def test_analyze_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "sentiment_cli", "analyze", FRUSTRATED]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split()[-1] for line in log.splitlines()}
    assert "sentiment_engine" in imported
    assert not imported & {"httpx2", "matplotlib", "aiokafka", "mcp", "rich.console", "re2"}


def test_plots_are_written_with_titles_as_text(tmp_path):
    path = save(tmp_path / "a.json", {"title": HOSTILE + "日本語", "messages": [user(ANGRY)]})
    sentiment("analyze", path, "--plot", tmp_path / "a.svg")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    sentiment("analyze", FRUSTRATED, "--json", "--plot", tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_has_each_dimensions_scores_on_the_bands_of_the_strategies():
    scores = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
    styles = ["neutral"] * 3000 + ["concise"] * 1000
    strip, *rows = draw(
        "t", [ReadTurn("", None, None, each, scores, []) for each in styles], {}
    ).axes
    assert [(band.get_x(), band.get_width()) for band in strip.patches] == [
        (0.5, 3000),
        (3000.5, 1000),
    ]
    assert [axes.get_ylabel() for axes in rows] == list(DIMENSIONS)
    for axes, score in zip(rows, scores, strict=True):
        assert list(axes.lines[0].get_ydata()) == pytest.approx([score] * 400)


def test_a_plot_that_cannot_be_made_says_why(two, tmp_path):
    assert ".png or .svg" in sentiment("analyze", two, "--plot=a.gif", exit_code=2).stderr
    assert "--conversation" in sentiment("analyze", two, "--plot=a.png", exit_code=2).stderr
    nowhere = tmp_path / "missing/a.svg"
    assert "Cannot write" in sentiment("analyze", FRUSTRATED, "--plot", nowhere, exit_code=1).stderr


def test_an_archive_whose_only_file_is_refused_gives_one_error(tmp_path):
    with zipfile.ZipFile(tmp_path / "chats.zip", "w") as archive:
        archive.writestr("chat.json", '{"messages": [{"role": "user"}]}')
    [error] = sentiment("analyze", tmp_path / "chats.zip", exit_code=1).stderr.splitlines()
    assert "chat.json" in error

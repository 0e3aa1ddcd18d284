"""What release 0.2.0 stored still opens, and its documented programs still run.

That release wrote every file in `0.2.0/`. Programs that it shared with 0.1.0 are in
`test_programs.py`, and what its set-up installed is tested beside each host.
"""

import asyncio
import json
import shlex
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from sentiment_engine import Config, Engine, Message
from sentiment_streams.kafka.topics import ensure_topics
from sentiment_streams.sessions.row import Origin, Row
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import step
from sentiment_streams.settings import load_settings
from sentiment_streams.settings.engine_builder import build_engine
from tests.support.commands import FIXTURES, sentiment, user
from tests.support.processes import Program, Sentiment, wait_until
from tests.support.service import ANGRY, start_service
from tests.support.webhook import webhook_server

RELEASED = Path(__file__).with_name("0.2.0")
SNAPSHOTS = json.loads((RELEASED / "window-snapshots.json").read_text())
ROWS = (RELEASED / "rows.jsonl").read_bytes().splitlines()


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """Today's service, started on that release's data folder."""
    folder = tmp_path_factory.mktemp("released") / "data"
    shutil.copytree(RELEASED / "data-dir", folder)
    with start_service(
        env={"SENTIMENT_DATA_DIR": str(folder), "SENTIMENT_HINT_HOLDOUT": "0.5"}
    ) as service:
        yield service


@pytest.fixture
def service(upgraded, monkeypatch):
    for name in ("SENTIMENT_PORT", "SENTIMENT_TOKEN"):
        monkeypatch.setenv(name, upgraded.env[name])
    return upgraded


def lines_of(text):
    return list(map(json.loads, text.splitlines()))


def test_its_verdicts_open_whole(service):
    stored = lines_of((RELEASED / "data-dir/feedback.jsonl").read_text())
    assert lines_of(sentiment("feedback", "export").stdout) == stored


def test_its_holdout_goes_on_from_the_stored_totals(service):
    stored = json.loads((RELEASED / "data-dir/holdout.json").read_text())["by_share"]["0.5"]
    printed = json.loads(sentiment("holdout", "--json").stdout)
    for arm, totals in stored.items():
        assert totals.items() <= printed[arm].items()


def test_its_pattern_applies_and_a_removed_one_stays_removed(service):
    state = service.push("we have a sev 1", "pattern")["state"]
    assert state["emotion"] == "urgent"
    assert "gone" not in [signal["name"] for signal in state["signals"]]


def test_its_calibration_is_used():
    file = RELEASED / "data-dir/calibration.toml"
    engine, stored = build_engine(load_settings(calibration=file)), tomllib.loads(file.read_text())
    for table, numbers in stored["engine"].items():
        assert numbers["frustration"].items() <= getattr(engine, table)["frustration"].items()


def test_settings_may_name_any_of_its_cues():
    weights = dict.fromkeys((RELEASED / "cue-kinds.txt").read_text().split(), 0.5)
    engine = Engine(Config(weights={"frustration": weights}))
    assert weights.items() <= engine.weights["frustration"].items()


def test_its_marks_calibrate(tmp_path):
    output = tmp_path / "calibration.toml"
    sentiment("calibrate", RELEASED / "sentiment-marks.json", "--output", output)
    fitted = tomllib.loads(output.read_text())["engine"]["weights"]["frustration"]
    shipped = Engine().weights["frustration"]
    assert any(weight < shipped[cue] for cue, weight in fitted.items())


def test_its_labelled_conversation_is_evaluated():
    assert "frustration" in sentiment("evaluate", RELEASED / "manual/labelled.jsonl").stdout.lower()


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_its_window_opens_whole_and_can_be_saved_again(name):
    saved, engine = SNAPSHOTS[name], Engine()
    window = engine.window(saved["snapshot"])
    reading = window.read()
    assert reading.strategy.style == saved["style"]
    assert reading.state.window_size == saved["window_size"]
    assert (window.cues(), window.expires_at) == (saved["cues"], saved["expires_at"])
    assert engine.window(json.loads(json.dumps(window.snapshot()))).read() == reading


@pytest.mark.parametrize("data", ROWS, ids=["angry", "calm", "hurried"])
def test_its_row_opens_and_the_session_goes_on(data):
    stored, row, engine = json.loads(data), Row.read(data), Engine()
    for name in ("revision", "labels", "style", "mood"):
        assert getattr(row, name) == stored[name]

    offset, arrival = stored["seen"]["0"]
    later = Origin(0, offset + 1, arrival + 1000)
    session = Session("main", engine, row)
    assert step(session, Message("user", "hello"), Origin(0, offset, arrival)) is None
    assert step(session, Message("user", "hello", id="m0"), later).taken_as == "duplicate"
    state = step(
        session, Message("user", "hello"), Origin(0, offset + 2, later.arrival)
    ).reading.state
    assert state.window_size == len(stored["window"]["trace"][0]) + 1


def test_its_settings_file_loads():
    assert load_settings(RELEASED / "manual/settings.toml").engine.max_messages == 30


def test_its_command_lines_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fixtures").symlink_to(FIXTURES)
    Path("other.toml").write_text("[engine.thresholds.curiosity]\nenter = 0.7\n")
    with start_service() as own:  # One line erases the verdicts.
        for name in ("SENTIMENT_PORT", "SENTIMENT_TOKEN"):
            monkeypatch.setenv(name, own.env[name])
        for line in (RELEASED / "manual/commands.sh").read_text().splitlines():
            command, _, source = line.partition(" > ")[0].partition(" < ")
            stdin = Path(source).read_bytes() if source else None
            assert sentiment(*shlex.split(command)[1:], stdin=stdin).output, line


@pytest.mark.integration
def test_its_pager_follows_todays_events(kafka):
    asyncio.run(ensure_topics(kafka.settings()))
    pager, env = RELEASED / "examples/strategy_alerts.py", kafka.env | {"no_proxy": "127.0.0.1"}
    with (
        webhook_server() as (url, calls),
        Sentiment("worker", env=kafka.env),
        Program(sys.executable, pager, url, env=env),
    ):
        message = user(ANGRY, labels={"tenant": "acme"})
        kafka.publish(kafka.topics.messages, [("ann", json.dumps(message))])
        [(body, _)] = wait_until(lambda: calls)
    assert (body["session_id"], body["tenant"]) == ("ann", "acme")

"""Release 0.1.0's `examples/`, and the programs and files in its manual, against today's code."""

import asyncio
import json
import os
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from sentiment_streams.kafka.topics import ensure_topics
from tests.support.commands import FIXTURES, save, sentiment, user
from tests.support.processes import Program, Sentiment
from tests.support.service import ANGRY

EXAMPLES, MANUAL = Path(__file__).with_name("examples"), Path(__file__).with_name("manual")


def last_state(tmp_path, text, *options):
    chat = save(tmp_path / "chat.jsonl", user(text))
    return json.loads(sentiment("analyze", chat, "--json", *options).stdout)["state"]


@pytest.mark.parametrize("name", ["library_window.py", "library_scorer.py"])
def test_the_library_programs_pass_their_own_assertions(name):
    assert runpy.run_path(str(MANUAL / name))["engine"]


def test_the_curl_lines_and_the_mcp_client_run(service):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | service.env | {"PATH": path, "no_proxy": "127.0.0.1"}

    def run(command, name):
        program = (MANUAL / name).read_text().replace("8787", str(service.port))
        return subprocess.check_output([*command, program], env=env, text=True)

    output = run(["bash", "-ec"], "api_curl.sh")
    assert '"style":"concise"' in output and "Reading: frustrated" in output
    assert json.loads(run([sys.executable, "-c"], "api_client.py"))["style"] == "concise"


def test_every_command_line_runs(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fixtures").symlink_to(FIXTURES)
    for line in (MANUAL / "commands.sh").read_text().splitlines():
        command, _, source = line.partition(" > ")[0].partition(" < ")
        stdin = Path(source).read_bytes() if source else None
        assert sentiment(*shlex.split(command)[1:], stdin=stdin).output, line
    assert Path("tired.png").exists() and Path("SCRATCHPAD.md").exists()


@pytest.mark.parametrize("name", ["settings.toml", "weights.toml"])
def test_the_settings_files_load(tmp_path, name):
    assert last_state(tmp_path, ANGRY, "--config", MANUAL / name)["emotion"] == "frustrated"


def test_the_lexicon_edits_apply(tmp_path):
    edits, text = ("--config", MANUAL / "lexicon_edits.toml"), "open the bloody file"
    assert last_state(tmp_path, "oh my days", *edits)["frustration"] > 0.4
    assert (
        last_state(tmp_path, text, *edits)["frustration"]
        < last_state(tmp_path, text)["frustration"]
    )


def test_the_language_pack_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTIMENT_LANGUAGE_PACKS", str(MANUAL / "dutch.toml"))
    text = "het werkt nog steeds niet, je bent echt nutteloos"
    assert last_state(tmp_path, text)["emotion"] == "frustrated"


def test_the_example_extractor_gives_its_signal(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("SENTIMENT_EXTRACTORS", "code_frustration:CodeFrustration")
    signals = last_state(tmp_path, "it failed with this:\n```\nx = 1\n```")["signals"]
    assert {signal["name"]: signal["score"] for signal in signals}["code-frustration"] == 1


def test_the_example_conversation_is_read():
    assert "concise" in sentiment("analyze", EXAMPLES / "long-evening.json").stdout


@pytest.mark.integration
def test_the_example_consumer_follows_todays_events(kafka):
    asyncio.run(ensure_topics(kafka.settings()))
    with (
        Sentiment("worker", env=kafka.env),
        Program(sys.executable, EXAMPLES / "strategy_alerts.py", env=kafka.env) as consumer,
    ):
        kafka.publish(kafka.topics.messages, [("ann", json.dumps(user(ANGRY)))])
        consumer.wait_for_output("'ann' needs short answers now")

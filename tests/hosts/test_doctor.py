"""`sentiment doctor` finds each fault, and the fix that it names works."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.kafka import kafka  # noqa: F401
from tests.support.processes import free_port
from tests.support.service import CALM, start_service


@pytest.fixture(scope="module")
def running():
    with start_service() as service:
        yield service


@pytest.fixture
def service(running, monkeypatch):
    for name in ("SENTIMENT_PORT", "SENTIMENT_TOKEN"):
        monkeypatch.setenv(name, running.env[name])
    return running


def with_another_python(path):
    path.write_text(path.read_text().replace(sys.executable, "/gone/bin/python"))


def follow_the_fix(sentiment, report):
    sentiment(*shlex.split(re.search(r"Fix: sentiment (setup .*)", report)[1]))
    sentiment("doctor")


def test_all_is_well_and_the_last_message_has_a_time(service, sentiment):
    assert "Fix: sentiment setup openclaw" in sentiment("doctor")
    sentiment("setup", "cursor")
    service.push(CALM)
    report = sentiment("doctor")
    assert re.search(r"the last arrived \d+ s ago", report)
    assert "ok    cursor" in report


def test_a_service_that_two_clients_share_is_described_once(service, sentiment, monkeypatch):
    sentiment("setup", "cursor")
    sentiment("setup", "claude-code")
    monkeypatch.setenv("SENTIMENT_PORT", str(free_port()))
    assert sentiment("doctor").count("ok    service") == 1


def test_a_service_that_is_down(sentiment):
    report = sentiment("doctor", exit_code=1)
    assert "Cannot reach" in report
    assert "Fix: sentiment setup service" in report


def test_a_wrong_token(service, sentiment, monkeypatch):
    monkeypatch.setenv("SENTIMENT_TOKEN", "an-old-token")
    sentiment("setup", "cursor")
    assert "Set SENTIMENT_TOKEN" in sentiment("doctor", exit_code=1)
    monkeypatch.setenv("SENTIMENT_TOKEN", service.token)
    report = sentiment("doctor", exit_code=1)
    assert "refuses its token" in report
    follow_the_fix(sentiment, report)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda folder: (folder / "hooks.json").unlink(), "hooks.beforeSubmitPrompt is missing"),
        (lambda folder: with_another_python(folder / "hooks.json"), "runs another Python"),
        (lambda folder: (folder / "mcp.json").write_text("{}"), "mcpServers.sentiment is missing"),
        (lambda folder: (folder / "commands/sentiment-rules.md").unlink(), "rules.md is missing"),
        (lambda folder: (folder / "commands/sentiment-rules.md").write_text(""), "was changed"),
    ],
)
def test_a_damaged_client(service, home, sentiment, damage, complaint):
    sentiment("setup", "cursor", "--url", service.url)
    damage(home / ".cursor")
    report = sentiment("doctor", exit_code=1)
    assert complaint in report
    assert f"Fix: sentiment setup cursor --url {service.url}" in report
    follow_the_fix(sentiment, report)


@pytest.mark.parametrize(
    ("client", "name", "text", "setting"),
    [
        ("claude-code", ".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false", "features.hooks"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "hooksConfig"),
    ],
)
def test_hooks_that_a_host_has_turned_off(service, home, sentiment, client, name, text, setting):
    (home / name).parent.mkdir()
    (home / name).write_text(text)
    sentiment("setup", client)
    assert f"Remove {setting}" in sentiment("doctor", exit_code=1)


def test_what_silently_stops_the_plugin(service, home, sentiment, managers):
    managers.answer("openclaw", 0)
    config = home / ".openclaw/openclaw.json"
    config.parent.mkdir()
    config.write_text("{}")
    sentiment("setup", "openclaw")
    entries = {"sentiment": {"hooks": {"allowPromptInjection": False}}}
    plugins = {"allow": ["other"], "entries": entries}
    config.write_text(json.dumps({"channels": {"whatsapp": {}}, "plugins": plugins}))

    report = sentiment("doctor", exit_code=1)
    for complaint in (
        "allowConversationAccess is missing",
        "allowPromptInjection is false",
        "plugins.allow does not list",
        "WhatsApp withholds",
        "commands.ownerAllowFrom",
    ):
        assert complaint in report


def test_a_unit_that_has_stopped(service, sentiment, managers):
    sentiment("setup", "service")
    sentiment("doctor")
    for name in ("systemctl", "launchctl"):
        managers.answer(name, 3)
    assert "Fix: sentiment setup service" in sentiment("doctor", exit_code=1)


def test_a_damaged_receipt(service, sentiment):
    sentiment("setup", "cursor")
    Path(os.environ["SENTIMENT_DATA_DIR"], "clients/cursor.json").write_text('{"version": 2}')
    assert "damaged, or from a newer version" in sentiment("doctor", exit_code=1)


def test_a_broker_that_is_down(sentiment, monkeypatch):
    monkeypatch.setattr("sentiment_hosts.setup.pairing._BROKER_SECONDS", 0.2)
    monkeypatch.setenv("SENTIMENT_KAFKA", f"127.0.0.1:{free_port()}")
    assert re.search("fail +broker .*sentiment broker", sentiment("doctor", exit_code=1))


@pytest.mark.integration
def test_a_broker_without_a_worker(kafka, sentiment, monkeypatch):  # noqa: F811
    with start_service(env=kafka.env, wait_for="/healthz") as service:
        for name in ("SENTIMENT_PORT", *kafka.env):
            monkeypatch.setenv(name, service.env[name])
        report = sentiment("doctor", exit_code=1)
    assert "ok    broker" in report
    assert "Fix: sentiment worker" in report

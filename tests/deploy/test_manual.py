"""The examples and tables of docs/operations.md and docs/monitoring.md."""

import os
import re
import subprocess

import pytest
from click.testing import CliRunner

from sentiment_cli.main import main
from sentiment_streams.kafka.connection import client_options
from sentiment_streams.settings import load_settings
from tests.deploy.containers import DEPLOY, ROOT

MANUAL = (ROOT / "docs/operations.md").read_text()


def example(holding):
    [block] = (b for b in re.findall(r"```\w+\n(.*?)```", MANUAL, re.DOTALL) if holding in b)
    return block


def test_the_cluster_settings_give_scram_over_tls(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTIMENT_KAFKA_PASSWORD", "secret")
    config = tmp_path / "config.toml"
    config.write_text(example("kafka_username"))

    options = client_options(load_settings(config))
    assert options["security_protocol"] == "SASL_SSL"
    assert options["sasl_mechanism"] == "SCRAM-SHA-512"


def test_the_topics_listed_are_those_that_are_created():
    printed = CliRunner().invoke(main, ["topics", "--kafka", "127.0.0.1:9092", "--print"]).output
    table = MANUAL.partition("## Topics")[2].partition("##")[0]

    listed = set(re.findall(r"`(sentiment\.[\w-]+)`", table))
    assert listed == set(re.findall(r"--topic (\S+)", printed)) != set()


def test_the_alerts_listed_are_those_that_ship():
    page = (ROOT / "docs/monitoring.md").read_text()
    rules = (DEPLOY / "prometheus/alerts.yml").read_text()
    assert re.findall(r"`(Sentiment\w+)`", page) == re.findall(r"alert: (\w+)", rules)


@pytest.mark.integration
def test_the_secrets_are_private_and_enough_for_compose(tmp_path, tool):
    subprocess.run(["bash", "-ec", example("> .env")], cwd=tmp_path, check=True)
    secrets = tmp_path / ".env"

    assert secrets.stat().st_mode & 0o077 == 0
    command = [tool("docker-compose"), "--env-file", secrets, "config", "--quiet"]
    subprocess.run(command, cwd=DEPLOY, env={"PATH": os.environ["PATH"]}, check=True)

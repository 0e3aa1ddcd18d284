"""The plugin without a gateway: its types, its unit tests, and its ways into a secured Kafka."""

import asyncio
import json
import random
import shutil
import subprocess

import pytest

from sentiment_engine.authorship.tool_results import FailureRun
from sentiment_hosts.openclaw.direct_publishing import kafka_settings
from sentiment_streams.kafka.topics import ensure_topics
from tests.streams.test_secure_clusters import cluster, every_login  # noqa: F401
from tests.support.kafka import kafka  # noqa: F401
from tests.support.openclaw import MODULES, SOURCES, UNIT_TESTS, converse, needs_openclaw, node
from tests.support.processes import free_port

pytestmark = [pytest.mark.integration, needs_openclaw]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A copy of the plugin and the hook that finds OpenClaw's types and the Kafka client."""
    copy = shutil.copytree(SOURCES, tmp_path_factory.mktemp("js") / "openclaw")
    (copy / "node_modules").symlink_to(MODULES)
    return copy


def one_turn(sources, login):
    settings = {"url": f"http://127.0.0.1:{free_port()}", "deadlineMs": 60_000, "kafka": login}
    return converse(sources / "plugin", sources, settings, "hello")["log"]


def test_the_types_agree_with_openclaws(sources):
    assert node(MODULES / "typescript/bin/tsc", "--project", sources) == ""


def test_the_unit_tests_pass():
    assert "# fail 0" in node("--test", "--test-reporter=tap", *UNIT_TESTS.glob("*.test.js"))


def test_the_plugin_counts_failing_tools_as_hooks_and_transcripts_do():
    chance, run = random.Random(1), FailureRun()
    results = [chance.random() < 0.7 for _ in range(200)]
    published = node(UNIT_TESTS / "count-failures.js", stdin=json.dumps(results))
    assert json.loads(published) == [run.note(failed) for failed in results]


@pytest.fixture(scope="module")
def tenant(cluster):  # noqa: F811
    tenant = cluster.tenant()
    asyncio.run(ensure_topics(tenant.settings()))
    return tenant


@every_login
def test_a_message_reaches_a_secured_broker(sources, cluster, tenant, listener, mechanism):  # noqa: F811
    before = len(tenant.read(tenant.topics.messages))
    one_turn(sources, kafka_settings(tenant.settings(**cluster.login(listener, mechanism))))
    records = tenant.read(tenant.topics.messages)
    assert [json.loads(record.value())["content"] for record in records[before:]] == ["hello"]


def test_a_wrong_password_or_authority_is_logged_and_nothing_is_sent(sources, cluster, tenant):  # noqa: F811
    before = len(tenant.read(tenant.topics.messages))
    good = kafka_settings(tenant.settings(**cluster.login()))
    wrong_password = good | {"sasl": good["sasl"] | {"password": "not-the-password"}}
    wrong_authority = good | {"tls": {"caFile": str(cluster.folder / "other-ca.pem")}}

    log = one_turn(sources, wrong_password)
    assert "authentication" in log.lower()
    assert "not-the-password" not in log
    assert "certificate" in one_turn(sources, wrong_authority)
    assert len(tenant.read(tenant.topics.messages)) == before


def test_the_local_broker_gets_the_token_only_while_its_own_process_runs(sources, kafka, tmp_path):  # noqa: F811
    asyncio.run(ensure_topics(kafka.settings()))
    running = kafka_settings(kafka.settings())
    with subprocess.Popen(["true"]) as ended:
        left_behind = tmp_path / "listening"
        left_behind.write_text(f"{ended.pid} {kafka.settings().kafka.rpartition(':')[2]}")

    for path in (left_behind, tmp_path / "missing"):
        log = one_turn(sources, running | {"listeningFile": str(path)})
        assert "the local broker is not running" in log
    assert kafka.read(kafka.topics.messages) == []
    one_turn(sources, running)
    assert len(kafka.read(kafka.topics.messages)) == 1


def test_on_a_cluster_with_oauth_the_service_publishes_for_the_plugin(home, sentiment, monkeypatch):
    (home / ".openclaw").mkdir()
    (home / ".openclaw/openclaw.json").write_text("{}")
    monkeypatch.setenv("SENTIMENT_KAFKA_OAUTH_PROVIDER", "builtins:str")
    printed = sentiment("setup", "openclaw", "--kafka", f"127.0.0.1:{free_port()}", "--dry-run")
    assert "config.url" in printed
    assert "config.kafka" not in printed

"""The compose stack as plain processes, with a real Prometheus watching it."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
import yaml

from sentiment_streams.local_broker.jars import KAFKA_VERSION, java_command
from tests.deploy.containers import DEPLOY, ROOT, Host
from tests.deploy.prometheus import DASHBOARDS, ZERO_WHEN_HEALTHY, Prometheus, queries, write_config
from tests.support.kafka import confluent_options, publish
from tests.support.processes import Sentiment, free_port, http_client, wait_until
from tests.support.service import ANGRY, TOKEN, Service

pytestmark = pytest.mark.integration

SECRETS = {
    "SENTIMENT_TOKEN": TOKEN,
    "KAFKA_PASSWORD": "for-kafka",
    "GRAFANA_PASSWORD": "for-grafana",
}
QUERIES = queries("operations", "calibration")
GEORGIAN = "რატომ არ მუშაობს ეს ფუნქცია დღეს"


def compose_config(tool, secrets):
    command = [tool("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], **secrets}
    return subprocess.run(command, cwd=DEPLOY, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services(tool):
    result = compose_config(tool, SECRETS)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@dataclass
class Stack:
    host: Host
    bridge: Service

    @property
    def prometheus(self):
        return Prometheus(self.host.localize("http://127.0.0.1:9090"))


def run_kafka(host, service):
    """The official image turns its variables into a properties file with this class."""
    java, folder = [*java_command(), "-Xmx512m"], host.folder
    (folder / "defaults").mkdir()
    for name in ("server.properties", "log4j2.yaml", "tools-log4j2.yaml"):
        (folder / "defaults" / name).touch()
    setup = ["kafka.docker.KafkaDockerWrapper", "setup", "--default-configs-dir", "defaults"]
    setup += ["--mounted-configs-dir", "mounted", "--final-configs-dir", "."]
    with host.run([*java, *setup], service["environment"]) as program:
        assert program.wait(120) == 0
    return host.run([*java, "kafka.Kafka", "server.properties"], {})


def run_prometheus(host, service, program):
    folder = host.folder / "etc"
    folder.mkdir()
    (host.folder / "token").write_text(TOKEN)
    config = yaml.safe_load(host.localize((DEPLOY / "prometheus/prometheus.yml").read_text()))
    for job in config["scrape_configs"]:
        for names in job.pop("dns_sd_configs", []):
            assert names["names"] == ["worker"]
            job["static_configs"] = [{"targets": [f"127.0.0.1:{names['port']}"]}]
    write_config(folder, config)
    return host.run([program, *service["command"]], {})


@pytest.fixture(scope="module")
def stack(services, tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compose")
    ports = {port: free_port() for port in ("19092", "9092", "9093", "9464", "8787", "9090")}
    names = {"kafka:": "127.0.0.1:", "bridge:": "127.0.0.1:"}
    paths = {
        "/etc/prometheus": folder / "etc",
        "=/prometheus": f"={folder}/tsdb",
        "/run/secrets": folder,
    }
    host = Host(folder, ports | names | paths)
    with ExitStack() as running:
        kafka = running.enter_context(run_kafka(host, services["kafka"]))
        running.callback(kafka.kill)
        programs = {
            name: running.enter_context(host.run_image(own["command"], own["environment"]))
            for name, own in services.items()
            if "build" in own
        }
        prometheus = run_prometheus(host, services["prometheus"], tool("prometheus"))
        running.enter_context(prometheus).wait_for_url(
            host.localize("http://127.0.0.1:9090/-/ready")
        )
        for name, program in programs.items():
            _, _, *check = map(host.localize, services[name]["healthcheck"]["test"])
            program.wait_until(lambda check=check: not subprocess.call([sys.executable, *check]))

        env = {"SENTIMENT_PORT": str(ports["8787"]), "SENTIMENT_TOKEN": TOKEN}
        http = running.enter_context(http_client(ports["8787"], TOKEN))
        yield Stack(host, Service(programs["bridge"], env, http))


@pytest.fixture(scope="module")
def used_stack(stack):
    """Conversations, verdicts and mistakes, twice, since a rate needs a series to have grown."""
    bridge = stack.bridge
    producer = confluent_options(stack.host.localize("127.0.0.1:9092"), SECRETS["KAFKA_PASSWORD"])

    async def call_a_tool():
        async with bridge.mcp() as client:
            await client.call_tool("get_state", {})

    for round_ in (1, 2):
        with ExitStack() as replays:
            for name in ("frustrated-debug", "playful-banter", "late-night-tired"):
                replay = Sentiment("replay", ROOT / f"fixtures/{name}.json", env=bridge.env)
                assert replays.enter_context(replay).wait(90) == 0
        for content in (ANGRY, "thanks, that works now", ANGRY, GEORGIAN):
            bridge.push(content, "moody")
            bridge.http.post("/v1/feedback", json={"session_id": "moody", "verdict": "right"})
        publish(producer, "sentiment.messages", [("moody", "not JSON")])
        asyncio.run(call_a_tool())
        for counter in ("sentiment_dead_letters_total", "sentiment_tool_calls_total"):
            wait_until(lambda name=counter, count=round_: stack.prometheus.values(name) == [count])
    with bridge.http.stream("GET", "/v1/events"):
        yield stack


def test_ports_are_on_loopback_and_only_those_with_a_login_are_published(services):
    published = {name: service["ports"] for name, service in services.items() if "ports" in service}
    assert set(published) == {"kafka", "bridge", "grafana"}
    assert {port["host_ip"] for ports in published.values() for port in ports} == {"127.0.0.1"}


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tool, missing):
    result = compose_config(tool, {**SECRETS, missing: ""})
    assert result.returncode != 0
    assert missing in result.stderr


def test_kafka_is_the_version_that_the_tests_run(services):
    assert services["kafka"]["image"] == f"apache/kafka:{KAFKA_VERSION}"


def test_grafana_is_given_the_dashboards_and_their_data_source(services):
    mounts = {volume["target"]: volume["source"] for volume in services["grafana"]["volumes"]}
    provisioning = DEPLOY / "grafana/provisioning"
    [provider] = yaml.safe_load((provisioning / "dashboards/sentiment.yaml").read_text())[
        "providers"
    ]
    [source] = yaml.safe_load((provisioning / "datasources/prometheus.yaml").read_text())[
        "datasources"
    ]

    assert mounts["/etc/grafana/provisioning"] == str(provisioning)
    assert mounts[provider["options"]["path"]] == str(DEPLOY / "grafana/dashboards")
    assert source["url"] == "http://prometheus:9090"
    assert len({dashboard["uid"] for dashboard in DASHBOARDS.values()}) == 4


def test_promtool_accepts_the_rules_and_each_alert_fires_when_it_should(tool):
    cases = ROOT / "tests/deploy/alerts.test.yml"
    rules = DEPLOY / "prometheus/alerts.yml"
    subprocess.run([tool("promtool"), "check", "rules", rules], check=True)
    subprocess.run([tool("promtool"), "test", "rules", cases], check=True)
    assert all(name in cases.read_text() for name in re.findall(r"alert: (\w+)", rules.read_text()))


def test_prometheus_keeps_seven_days(stack):
    assert stack.prometheus.ask("status/flags")["storage.tsdb.retention.time"] == "1w"


@pytest.mark.parametrize("name", sorted(QUERIES))
def test_every_dashboard_query_returns_data(used_stack, name):
    enough = len if name in ZERO_WHEN_HEALTHY else any
    wait_until(lambda: enough(used_stack.prometheus.values(QUERIES[name])), timeout=20)


def test_every_metric_that_an_alert_names_is_served(used_stack):
    named = set(re.findall(r"\bsentiment_\w+", (DEPLOY / "prometheus/alerts.yml").read_text()))
    served = set(used_stack.prometheus.ask("label/__name__/values"))
    absent = {"sentiment_extractor_failures_total", "sentiment_source_readable"}
    assert named - served == absent, "No extractor fails here, and there is no source"

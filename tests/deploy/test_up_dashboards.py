"""One scrape of the bridge of `sentiment up`, set up as the manual says, by a real Prometheus."""

import asyncio
import json
import random
import re
import time

import pytest
import yaml
from click.testing import CliRunner

from sentiment_cli.main import main
from sentiment_streams.intervals import Sums
from sentiment_streams.metrics.holdout import ARMS, COUNTERS, PREFIX, SETBACK_COUNTERS, effect
from tests.deploy.containers import ROOT
from tests.deploy.prometheus import DASHBOARDS, ZERO_WHEN_HEALTHY, Prometheus, queries, write_config
from tests.deploy.test_up import start_up
from tests.support.processes import Program, free_port, wait_until
from tests.support.service import ANGRY, CALM, TOKEN

pytestmark = pytest.mark.integration

SETTINGS = {
    "SENTIMENT_MOOD_METRICS": "true",
    "SENTIMENT_METRIC_LABELS": "tenant,bot_version",
    "SENTIMENT_HINT_HOLDOUT": "0.5",
}
QUERIES = queries(*DASHBOARDS)
EFFECT = [f"Difference in frustration {target}" for target in "BAC"]
SETBACK_EFFECT = [f"Difference in setbacks {target}" for target in "BAC"]
CONTENT = "Thanks, that works now. Please add a column for the due date to the invoices table."
GEORGIAN = "რატომ არ მუშაობს ეს ფუნქცია დღეს"


@pytest.fixture(scope="module")
def watched(tmp_path_factory, tool):
    folder, address = tmp_path_factory.mktemp("watched"), f"127.0.0.1:{free_port()}"
    with start_up(folder / "data", **SETTINGS) as service:
        [example] = re.findall(
            r"```yaml\n(.*?)```", (ROOT / "docs/monitoring.md").read_text(), re.S
        )
        example = example.replace("/home/you/.local/state/sentiment", str(folder))
        write_config(folder, yaml.safe_load(example.replace("8787", str(service.port))))
        (folder / "token").write_text(TOKEN)
        paths = ("--config.file=prometheus.yml", "--storage.tsdb.path=tsdb")
        command = (tool("prometheus"), f"--web.listen-address={address}", *paths)
        with Program(*command, cwd=folder) as program:
            prometheus = Prometheus(f"http://{address}")
            program.wait_for_url(f"{prometheus.url}/-/ready")
            wait_until(lambda: prometheus.values("sentiment_sessions"))
            yield service, prometheus


@pytest.fixture(scope="module")
def used(watched):
    """Twice, since a rate needs a series to have grown. The first is too little for the holdout."""
    service, prometheus = watched
    chance, early = random.Random(1), None

    async def call_a_tool():
        async with service.mcp() as client:
            await client.call_tool("get_state", {})

    for people in (range(8), range(8, 120)):
        for person in people:
            labels = {"tenant": f"tenant-{person % 2}", "bot_version": f"v{person % 3}"}
            hint = service.push(ANGRY, str(person), labels=labels)["hint"]
            while chance.random() < (0.2 if hint else 0.6):
                service.push(ANGRY, str(person))
            service.push(CONTENT, str(person))
        for content in (ANGRY, CONTENT, ANGRY, CALM, GEORGIAN):
            service.push(content, "moody")
            service.http.post("/v1/feedback", json={"session_id": "moody", "verdict": "right"})
        asyncio.run(call_a_tool())
        seen = [1 if early is None else 2]
        wait_until(lambda seen=seen: prometheus.values("sentiment_tool_calls_total") == seen)
        early = early or [prometheus.rows(QUERIES[name])[0]["value"][1] for name in EFFECT]
    with service.http.stream("GET", "/v1/events"):
        yield prometheus, early


@pytest.mark.parametrize("name", sorted(QUERIES))
def test_every_panel_is_filled(used, name):
    prometheus, _ = used
    may_be_zero = name in {*ZERO_WHEN_HEALTHY, *EFFECT, *SETBACK_EFFECT, "Dead letters A"}
    wait_until(lambda: (len if may_be_zero else any)(prometheus.values(QUERIES[name])), timeout=20)


def test_no_alert_about_operations_is_even_pending(used):
    prometheus, _ = used
    wait_until(lambda: not prometheus.rows('ALERTS{severity!="info"}'), timeout=20)
    assert not prometheus.rows('count_over_time(ALERTS{alertname="SentimentNoWorker"}[5s])')


def test_both_processes_and_each_tenant_have_a_line(used):
    prometheus, _ = used
    memory = prometheus.rows(QUERIES["Memory A"])
    tenants = prometheus.rows(QUERIES["Frustrated turns by $label A"])
    assert {row["metric"].get("process") for row in memory} == {None, "worker"}
    assert {row["metric"].get("tenant") for row in tenants} == {None, "tenant-0", "tenant-1"}


def test_the_dashboard_offers_each_metric_label_and_compares_by_it(used):
    prometheus, _ = used
    variable = DASHBOARDS["labels"]["templating"]["list"][-1]
    metric = re.fullmatch(r"label_names\((\w+)\)", variable["query"])[1]
    names = prometheus.ask("labels", **{"match[]": metric})
    offered = [name for name in names if re.match(variable["regex"].strip("/"), name)]

    assert offered == ["bot_version", "tenant"]
    for query in queries("labels").values():
        rows = prometheus.rows(query, label="bot_version")
        assert {row["metric"].get("bot_version") for row in rows} >= {"v0", "v1", "v2"}
        assert prometheus.rows(query, label=""), "With no metric labels, each panel has a total."


@pytest.mark.parametrize(
    ("counters", "panels", "field"),
    [(COUNTERS, EFFECT, "effect"), (SETBACK_COUNTERS, SETBACK_EFFECT, "setback_effect")],
    ids=["frustration", "setbacks"],
)
def test_the_panel_gives_the_commands_interval_or_says_that_there_is_too_little_data(
    used, counters, panels, field
):
    prometheus, early = used
    now = time.time()

    def total(name, arm):
        query = f'increase({PREFIX}{name}_total{{arm="{arm}"}}[1h])'
        return sum(prometheus.values(query, time=now))

    found = effect(*(Sums(*(total(name, arm) for name in counters)) for arm in ARMS))
    shown = [prometheus.values(QUERIES[name], time=now)[0] for name in panels]
    printed = CliRunner().invoke(main, ["holdout", "--json", "--prometheus", prometheus.url]).output

    assert shown == pytest.approx([found.value, found.low, found.high])
    assert shown == pytest.approx(list(json.loads(printed)[field].values()), abs=0.02)
    assert early == ["NaN"] * 3
    assert "Too little data" in json.dumps(DASHBOARDS["holdout"])


def test_the_manual_lists_every_metric(used):
    prometheus, _ = used
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("monitoring", "holdout"))
    names = [name for name in prometheus.ask("metadata") if name.startswith("sentiment_")]
    listed = set(re.findall(r"`(sentiment_\w+)`", manual))
    assert names and not [name for name in names if not {name, f"{name}_total"} & listed]

"""A real Prometheus with the shipped rules, and the dashboards' queries to put to it."""

import json
import math
from dataclasses import dataclass

import httpx2
import yaml

from tests.deploy.containers import DEPLOY

DASHBOARDS = {
    path.stem: json.loads(path.read_text()) for path in DEPLOY.glob("grafana/dashboards/*.json")
}
ZERO_WHEN_HEALTHY = {"Lag A", "Lag B", "Recoveries B"}


def queries(*dashboards):
    return {
        f"{panel['title']} {target['refId']}": target["expr"]
        for name in dashboards
        for panel in DASHBOARDS[name]["panels"]
        for target in panel["targets"]
    }


def write_config(folder, config):
    """With the shipped rules, and quick enough for a test."""
    (folder / "alerts.yml").write_text((DEPLOY / "prometheus/alerts.yml").read_text())
    quick = {"scrape_interval": "500ms", "evaluation_interval": "1s"}
    config = {**config, "global": quick, "rule_files": ["alerts.yml"]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))


@dataclass
class Prometheus:
    url: str

    def ask(self, path, **params):
        response = httpx2.get(f"{self.url}/api/v1/{path}", params=params, trust_env=False)
        return response.raise_for_status().json()["data"]

    def rows(self, query, label="tenant", **params):
        query = query.replace("$__rate_interval", "5m").replace("$__range", "1h")
        query = query.replace("$label", label)
        return self.ask("query", query=query, **params)["result"]

    def values(self, query, **params):
        values = [float(row["value"][1]) for row in self.rows(query, **params)]
        return [value for value in values if math.isfinite(value)]

"""`sentiment holdout`: whether frustration and setbacks are rarer after a hint than without."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

import click
from prometheus_client.parser import text_string_to_metric_families

from sentiment_cli.options import config_option, settings_from
from sentiment_cli.terminal import echo_lines, json_line
from sentiment_hosts.service_client import Client, Service
from sentiment_streams.intervals import ENOUGH_CONVERSATIONS, Sums
from sentiment_streams.metrics.holdout import (
    ALL_COUNTERS,
    ARMS,
    COUNTERS,
    PREFIX,
    SETBACK_COUNTERS,
    effect,
    sums_of,
)
from sentiment_streams.settings import Settings

Counts = dict[tuple[str, str], float]
"""By counter and arm."""

_QUERY_SECONDS = 60
_SET_IT = "Set hint_holdout to the share of conversations that should get no hint, such as 0.5"


class Prometheus(Client):
    server = "Prometheus"
    when_unreachable = "Check the address that --prometheus gives."


@click.command()
@click.option("--prometheus", metavar="URL", help="Add up all workers and restarts from here.")
@click.option("--since", metavar="TIME", help="With --prometheus: how far back (default 30d).")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@config_option
def command(prometheus: str | None, since: str | None, as_json: bool, config: Path | None) -> None:
    """Compare conversations that got hints with those that hint_holdout kept them from."""
    if since is not None and not (prometheus and re.fullmatch(r"[1-9]\d*[smhdwy]", since)):
        raise click.UsageError("--since takes a time such as 36h or 14d, and needs --prometheus.")
    if prometheus:
        counts = _from_prometheus(prometheus, since or "30d")
    else:
        counts = _from_service(settings_from(config))
    arms: dict[str, dict[str, float]] = {
        arm: {name: counts.get((name, arm), 0) for name in ALL_COUNTERS} for arm in ARMS
    }
    frustrated = [sums_of(arms[arm], COUNTERS) for arm in ARMS]
    setbacks = [sums_of(arms[arm], SETBACK_COUNTERS) for arm in ARMS]
    if as_json:
        effects = {"effect": _interval(frustrated), "setback_effect": _interval(setbacks)}
        echo_lines([json_line({**arms, "enough_data": bool(effects["effect"]), **effects})])
    else:
        click.echo("The person's next turn, after one that earned a hint:")
        echo_lines(_comparison(frustrated, "frustrated", "People were frustrated"))
        click.echo()
        echo_lines(_comparison(setbacks, "setbacks", "Setbacks came"))


def _from_service(settings: Settings) -> Counts:
    with Service(settings) as service, service.request("GET", "/metrics") as response:
        families = list(text_string_to_metric_families(response.read().decode()))
    counts = {
        (family.name.removeprefix(PREFIX), sample.labels["arm"]): sample.value
        for family in families
        if family.name.startswith(PREFIX)
        for sample in family.samples
    }
    if counts:
        return counts
    if any(family.name == "sentiment_sessions" for family in families):
        raise click.ClickException(f"The service has no holdout. {_SET_IT}, and restart it.")
    raise click.ClickException(
        "This service runs on Kafka, where the workers do the counting. "
        "Give --prometheus with the address of the Prometheus that scrapes them."
    )


def _from_prometheus(url: str, since: str) -> Counts:
    counts: Counts = {}
    with Prometheus(url, None, _QUERY_SECONDS) as server:
        for name in ALL_COUNTERS:
            query = urlencode({"query": f"sum by (arm) (increase({PREFIX}{name}_total[{since}]))"})
            try:
                for row in server.get(f"/api/v1/query?{query}")["data"]["result"]:
                    counts[name, row["metric"]["arm"]] = float(row["value"][1])
            except (LookupError, TypeError, ValueError):
                raise click.ClickException(f"{url} does not answer as Prometheus does.") from None
    if not counts:
        raise click.ClickException(
            f"Prometheus has seen no holdout in the last {since}. {_SET_IT}, on the workers."
        )
    return counts


def _interval(arms: list[Sums]) -> dict[str, float] | None:
    found = effect(*arms)
    return {"difference": found.value, "low": found.low, "high": found.high} if found else None


def _comparison(arms: list[Sums], counted: str, subject: str) -> Iterator[str]:
    for arm, sums in zip(ARMS, arms, strict=True):
        share = f"{sums.share:6.1%}" if sums.turns else f"{'-':>6}"
        yield (
            f"  {arm:<8}  {share} {counted}, of {sums.turns:,.0f} turns "
            f"in {sums.conversations:,.0f} conversations"
        )
    if (found := effect(*arms)) is None:
        yield f"Too little data: each arm needs {ENOUGH_CONVERSATIONS} such conversations."
        return
    yield (
        f"Difference with the hint: {100 * found.value:+.1f} points "
        f"(95% interval {100 * found.low:+.1f} to {100 * found.high:+.1f})."
    )
    if found.low <= 0 <= found.high:
        yield "That shows no effect either way: the interval includes zero."
    else:
        yield f"{subject} {'less' if found.high < 0 else 'more'} often after a hint."

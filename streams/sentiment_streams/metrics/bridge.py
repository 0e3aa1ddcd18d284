"""What a bridge reports about its callers, and about its copy of the window table."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, Gauge
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from sentiment_streams.metrics.tallies import SECOND_BOUNDS, Buckets, counters, histograms


class BridgeMetrics(Collector):
    def __init__(self, registry: CollectorRegistry) -> None:
        self._requests = defaultdict[tuple[str, int], int](int)
        self._durations = defaultdict[str, Buckets](lambda: Buckets(SECOND_BOUNDS))
        self._tool_calls = defaultdict[tuple[str, str], int](int)
        self._subscriptions = Gauge(
            "sentiment_subscriptions", "Open subscriptions.", ["kind"], registry=registry
        )
        self._ready = Gauge("sentiment_ready", "1 if readings can be served.", registry=registry)
        registry.register(self)

    def request(self, route: str, status: int, seconds: float) -> None:
        """`route` is a template: a real path may hold a session id."""
        self._requests[route, status] += 1
        self._durations[route].add(seconds)

    def tool_call(self, name: str, ok: bool) -> None:
        self._tool_calls[name, "ok" if ok else "error"] += 1

    def watch_subscriptions(self, kind: str, count: Callable[[], int]) -> None:
        self._subscriptions.labels(kind).set_function(count)

    def watch_ready(self, ready: Callable[[], bool]) -> None:
        self._ready.set_function(ready)

    def collect(self) -> Iterator[Metric]:
        yield counters("sentiment_http_requests", "Requests.", ["route", "status"], self._requests)
        yield histograms(
            "sentiment_http_request_seconds", "Time to answer.", ["route"], self._durations
        )
        yield counters("sentiment_tool_calls", "MCP calls.", ["tool", "outcome"], self._tool_calls)


class ReplicaMetrics:
    def __init__(
        self, registry: CollectorRegistry, *, sessions: Callable[[], int], lag: Callable[[], int]
    ) -> None:
        Gauge(
            "sentiment_replica_sessions", "Live sessions in the replica.", registry=registry
        ).set_function(sessions)
        Gauge(
            "sentiment_replica_lag", "Rows that the replica has yet to read.", registry=registry
        ).set_function(lag)

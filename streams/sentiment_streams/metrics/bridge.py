"""What a bridge reports about its callers, and about its copy of the window table."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from sentiment_streams.metrics.stream import SECOND_BOUNDS


class BridgeMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self._requests = Counter(
            "sentiment_http_requests", "Requests.", ["route", "status"], registry=registry
        )
        self._durations = Histogram(
            "sentiment_http_request_seconds",
            "Time to answer.",
            ["route"],
            buckets=SECOND_BOUNDS,
            registry=registry,
        )
        self._tool_calls = Counter(
            "sentiment_tool_calls", "MCP calls.", ["tool", "outcome"], registry=registry
        )
        self._subscriptions = Gauge(
            "sentiment_subscriptions", "Open subscriptions.", ["kind"], registry=registry
        )
        self._ready = Gauge("sentiment_ready", "1 if readings can be served.", registry=registry)

    def request(self, route: str, status: int, seconds: float) -> None:
        """`route` is a template: a real path may hold a session id."""
        self._requests.labels(route, status).inc()
        self._durations.labels(route).observe(seconds)

    def tool_call(self, name: str, ok: bool) -> None:
        self._tool_calls.labels(name, "ok" if ok else "error").inc()

    def watch_subscriptions(self, kind: str, count: Callable[[], int]) -> None:
        self._subscriptions.labels(kind).set_function(count)

    def watch_ready(self, ready: Callable[[], bool]) -> None:
        self._ready.set_function(ready)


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

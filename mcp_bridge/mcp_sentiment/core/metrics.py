"""The bridge's Prometheus metrics."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from sentiment_streams.metrics import SECOND_BOUNDS


class BridgeMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.registry = registry
        self.ready = Gauge("sentiment_ready", "1 if readings can be served.", registry=registry)
        self.subscriptions = Gauge(
            "sentiment_subscriptions", "Open subscriptions.", ["kind"], registry=registry
        )
        self.tool_calls = Counter(
            "sentiment_tool_calls", "MCP calls.", ["tool", "outcome"], registry=registry
        )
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

    def request(self, route: str, status: int, seconds: float) -> None:
        """`route` must be a template, because a real path may hold a session id."""
        self._requests.labels(route, status).inc()
        self._durations.labels(route).observe(seconds)

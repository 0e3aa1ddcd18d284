"""Prometheus metrics. No label holds a session id or anything that a person wrote."""

from prometheus_client import CollectorRegistry, ProcessCollector, disable_created_metrics

from sentiment_streams.metrics.replica import ReplicaMetrics
from sentiment_streams.metrics.stream import SECOND_BOUNDS, Metrics

__all__ = ["SECOND_BOUNDS", "Metrics", "ReplicaMetrics", "new_registry"]


def new_registry() -> CollectorRegistry:
    """A registry that starts with the process's CPU, memory and open files."""
    # They would double the series, and tell when each thing first happened.
    disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    return registry

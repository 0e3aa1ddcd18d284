"""Prometheus metrics. No label holds a session id or anything that a person wrote."""

from prometheus_client import CollectorRegistry, ProcessCollector

from sentiment_streams.metrics.bridge import BridgeMetrics, ReplicaMetrics
from sentiment_streams.metrics.stream import Metrics

__all__ = ["BridgeMetrics", "Metrics", "ReplicaMetrics", "new_registry"]


def new_registry() -> CollectorRegistry:
    """A registry that starts with the process's CPU, memory and open files."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    return registry

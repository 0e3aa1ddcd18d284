"""Prometheus metrics. No label holds a session id or anything that a person wrote."""

from pathlib import Path

from prometheus_client import CollectorRegistry, ProcessCollector, disable_created_metrics

from sentiment_streams.metrics.sharing import WithWorker
from sentiment_streams.metrics.stream import SECOND_BOUNDS, Metrics

__all__ = ["SECOND_BOUNDS", "Metrics", "new_registry"]


def new_registry(worker_socket: Path | None = None) -> CollectorRegistry:
    """A registry that starts with the process's CPU, memory and open files.

    With `worker_socket`, it also carries the metrics that a worker shares there.
    """
    # They would double the series, and tell when each thing first happened.
    disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = CollectorRegistry()
    process = WithWorker(worker_socket) if worker_socket else ProcessCollector(registry=None)
    registry.register(process)
    return registry

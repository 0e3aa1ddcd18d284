"""What a bridge reports about its copy of the window table."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Gauge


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

"""What a worker, or the embedded runtime, reports about the records that it handles."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from sentiment_engine import Reading
from sentiment_streams.metrics.mood import MoodMetrics
from sentiment_streams.metrics.tallies import SECOND_BOUNDS, Buckets, counters, histograms
from sentiment_streams.records import Event, Feedback, StrategyEvent
from sentiment_streams.settings import Settings

_TURNS = ("read", "unreadable", "paste", "machine", "assistant")


class Metrics(Collector):
    def __init__(self, registry: CollectorRegistry, settings: Settings) -> None:
        self._mood = MoodMetrics(registry) if settings.mood_metrics else None
        self._turns = defaultdict(int, dict.fromkeys(_TURNS, 0))
        self._records = defaultdict[str, int](int)
        self._events = {"state": 0, "strategy": 0}
        self._latency = Buckets(SECOND_BOUNDS)
        self._lag: Callable[[], Mapping[int, int]] = dict
        self._sessions = Gauge("sentiment_sessions", "Live sessions held.", registry=registry)
        self._dead_letters = Counter(
            "sentiment_dead_letters", "Records refused.", ["reason"], registry=registry
        )
        self._extractor_failures = Counter(
            "sentiment_extractor_failures", "Errors in extractors.", ["name"], registry=registry
        )
        self._recoveries = Histogram(
            "sentiment_recovery_seconds",
            "Time to rebuild the window table after a start or a rebalance.",
            buckets=SECOND_BOUNDS,
            registry=registry,
        )
        self._recovered_rows = Counter(
            "sentiment_recovered_rows", "Rows read back in recoveries.", registry=registry
        )
        registry.register(self)

    def message(self, session_id: str, turn: str, reading: Reading) -> None:
        """Count a message. `turn` is how the window took it."""
        self._turns[turn] += 1
        if turn == "read" and self._mood:
            self._mood.turn(session_id, reading)

    def record(self, kind: str) -> None:
        """Count a record that is not a new message, such as a reset or a duplicate."""
        self._records[kind] += 1

    def event(self, event: Event) -> None:
        if isinstance(event, StrategyEvent):
            self._events["strategy"] += 1
            if self._mood:
                self._mood.transition(event)
        else:
            self._events["state"] += 1

    def latency(self, seconds: float, count: int = 1) -> None:
        """Note that `count` records took this long from their arrival until their events left."""
        self._latency.add(max(seconds, 0), count)  # The broker's clock may be ahead of ours.

    def feedback(self, feedback: Feedback) -> None:
        if self._mood:
            self._mood.verdict(feedback)

    def dead_letter(self, reason: str) -> None:
        self._dead_letters.labels(reason).inc()

    def extractor_failed(self, name: str) -> None:
        self._extractor_failures.labels(name).inc()

    def recovered(self, seconds: float, rows: int) -> None:
        self._recoveries.observe(seconds)
        self._recovered_rows.inc(rows)

    def forget(self, session_id: str) -> None:
        """Drop the little that is remembered between a session's turns."""
        if self._mood:
            self._mood.forget(session_id)

    def watch_sessions(self, count: Callable[[], int]) -> None:
        self._sessions.set_function(count)

    def watch_lag(self, by_partition: Callable[[], Mapping[int, int]]) -> None:
        self._lag = by_partition

    def collect(self) -> Iterator[Metric]:
        records = {**self._records, "message": sum(self._turns.values())}
        yield counters("sentiment_records", "Records handled.", ["kind"], records)
        yield counters(
            "sentiment_messages", "Messages, by how they were taken.", ["turn"], self._turns
        )
        yield counters("sentiment_events", "Events emitted.", ["kind"], self._events)
        yield histograms(
            "sentiment_event_latency_seconds",
            "Time from a record's arrival until its events were sent.",
            [],
            {(): self._latency},
        )
        lag = GaugeMetricFamily(
            "sentiment_consumer_lag", "Records waiting to be read.", labels=["partition"]
        )
        for partition, behind in dict(self._lag()).items():
            lag.add_metric([str(partition)], behind)
        yield lag

"""What a worker, or the embedded runtime, reports about the records that it handles."""

from collections import Counter as Tally
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from sentiment_streams.extras import how_to_add
from sentiment_streams.metrics.histograms import Histograms
from sentiment_streams.metrics.holdout import HoldoutMetrics
from sentiment_streams.metrics.mood_metrics import MoodMetrics
from sentiment_streams.records import Event
from sentiment_streams.sessions.step import Outcome
from sentiment_streams.settings import Settings, SettingsError

if TYPE_CHECKING:
    from sentiment_streams.metrics.traces import Traces

SECOND_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)

_TURNS = ("read", "unreadable", "paste", "machine", "assistant")

MAX_VALUES_PER_LABEL = 100
MAX_LABEL_COMBINATIONS = 500
OTHER = "other"


class CappedLabels:
    """Bounds the series that labels make. The values seen first keep their names."""

    def __init__(self, names: Sequence[str]) -> None:
        self._values: dict[str, set[str]] = {name: set() for name in names}
        self._combinations: set[tuple[str, ...]] = set()

    def values(self, labels: Mapping[str, str]) -> tuple[str, ...]:
        """One for each name. Prometheus takes an empty value as no label."""
        if not self._values:
            return ()
        given = tuple([labels.get(name, "") for name in self._values])
        if given in self._combinations:
            return given
        capped = tuple(map(_capped, given, self._values.values()))
        if len(self._combinations) < MAX_LABEL_COMBINATIONS:
            self._combinations.add(capped)
        return capped if capped in self._combinations else (OTHER,) * len(capped)


def _capped(value: str, known: set[str]) -> str:
    if value and len(known) < MAX_VALUES_PER_LABEL:
        known.add(value)
    return value if not value or value in known else OTHER


def _open_traces(endpoint: str) -> "Traces":
    try:
        from sentiment_streams.metrics.traces import Traces
    except ImportError:
        raise SettingsError(
            f"otlp_endpoint: traces need the OpenTelemetry SDK. {how_to_add('otel')}"
        ) from None
    return Traces(endpoint)


class Metrics(Collector):
    def __init__(self, registry: CollectorRegistry, settings: Settings) -> None:
        self._labels = CappedLabels(settings.metric_labels)
        self._hits: list[Counter] = []
        self._mood = (
            MoodMetrics(registry, settings.metric_labels) if settings.mood_metrics else None
        )
        self._holdout = HoldoutMetrics(registry, settings) if settings.hint_holdout else None
        self._traces = _open_traces(settings.otlp_endpoint) if settings.otlp_endpoint else None
        self._records = Counter(
            "sentiment_records", "Records handled.", ["kind"], registry=registry
        )
        self._message_records = self._records.labels("message")
        messages = Counter(
            "sentiment_messages",
            "Messages, by how they were taken.",
            ["turn", *settings.metric_labels],
            registry=registry,
        )
        self._messages = cache(messages.labels)  # A look-up costs twice as much as a count.
        for turn in _TURNS:
            self._messages(turn, *self._labels.values({}))
        self._stale = Counter(
            "sentiment_stale_records", "Records too late to raise an alert.", registry=registry
        )
        self._latency = Histograms(
            "sentiment_event_latency_seconds",
            "Time from a record's arrival until its events were sent.",
            bounds=SECOND_BOUNDS,
            registry=registry,
        ).series[""]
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

    def count(self, outcome: Outcome) -> None:
        """Count a record that was applied, and its events. They show after the next `flush`."""
        hits, labels = self._hits, self._labels.values(outcome.labels or {})
        if outcome.taken_as in _TURNS:
            hits += self._messages(outcome.taken_as, *labels), self._message_records
        else:
            self.record(outcome.taken_as)
        if outcome.is_stale:
            hits.append(self._stale)
        if self._mood:
            self._mood.count(outcome, labels, hits)
        if self._holdout and outcome.follow_up:
            self._holdout.count(outcome.follow_up)
        if self._traces:
            self._traces.export(outcome.turn.event() if outcome.turn else None, outcome.alerts)

    def flush(self) -> None:
        """Add to each series once, because every addition takes a lock."""
        hits, self._hits = self._hits, []
        for series, count in Tally(hits).items():
            series.inc(count)

    def close(self) -> None:
        if self._traces:
            self._traces.close()

    def timer(self, events: Iterable[Event], evicted: Iterable[str]) -> None:
        """Count the events that silence brought, and forget the sessions no longer held."""
        if self._mood:
            self._hits += [series for event in events for series in self._mood.hit_by(event)]
            self.flush()
            self._mood.forget(evicted)

    def record(self, kind: str, count: int = 1) -> None:
        """Count records that are not new messages, such as those that were forwarded."""
        self._records.labels(kind).inc(count)

    def latency(self, seconds: float, count: int = 1) -> None:
        """Note that `count` records took this long from their arrival until their events left."""
        self._latency.observe(max(seconds, 0), count)  # The broker's clock may be ahead of ours.

    def dead_letter(self, reason: str) -> None:
        self._dead_letters.labels(reason).inc()

    def extractor_failed(self, name: str) -> None:
        self._extractor_failures.labels(name).inc()

    def recovered(self, seconds: float, rows: int) -> None:
        self._recoveries.observe(seconds)
        self._recovered_rows.inc(rows)

    def watch_sessions(self, count: Callable[[], int]) -> None:
        self._sessions.set_function(count)

    def watch_lag(self, by_partition: Callable[[], Mapping[int, int]]) -> None:
        self._lag = by_partition

    def collect(self) -> Iterator[Metric]:
        """Lag is asked for at each scrape, so that a partition which has moved away drops out."""
        lag = GaugeMetricFamily(
            "sentiment_consumer_lag", "Records waiting to be read.", labels=["partition"]
        )
        for partition, behind in dict(self._lag()).items():
            lag.add_metric([str(partition)], behind)
        yield lag

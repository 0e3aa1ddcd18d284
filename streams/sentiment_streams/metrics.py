"""Prometheus metrics. No label holds a session id or anything that a person wrote.

What happens for every message is counted in plain lists and turned into metrics at scrape time,
because prometheus-client's own histograms take a lock and would cost more than the reading does.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from operator import attrgetter

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from sentiment_engine import Reading
from sentiment_engine.reading import DIMENSIONS, STYLES
from sentiment_streams.records import Event, Feedback, StrategyEvent
from sentiment_streams.settings import Settings

FLAP_MS = 5 * 60_000
"""Going back to a strategy this soon after leaving it counts as flapping."""

_SCORE_BOUNDS = tuple(tenth / 10 for tenth in range(11))
_SECOND_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)
_TURNS = ("read", "unreadable", "paste", "machine", "assistant")
_BANDS = ("0.0-0.2", "0.2-0.4", "0.4-0.6", "0.6-0.8", "0.8-1.0")
_NOTICEABLE_CHANGE = 0.05
_dimensions_of = attrgetter(*DIMENSIONS)


def new_registry() -> CollectorRegistry:
    """A registry that starts with the process's CPU, memory and open files."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    return registry


class Metrics(Collector):
    """What a worker, or the embedded runtime, reports about the records that it handles."""

    def __init__(self, registry: CollectorRegistry, settings: Settings) -> None:
        self._mood = _MoodMetrics(registry) if settings.mood_metrics else None
        self._turns = defaultdict(int, dict.fromkeys(_TURNS, 0))
        self._records = defaultdict(int, message=0)
        self._events = {"state": 0, "strategy": 0}
        self._latency = _Buckets(_SECOND_BOUNDS)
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
            buckets=_SECOND_BOUNDS,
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
        seconds = max(seconds, 0)  # The broker's clock may be ahead of ours.
        self._latency.counts[bisect_left(_SECOND_BOUNDS, seconds)] += count
        self._latency.total += seconds * count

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
        yield _counters("sentiment_records", "Records handled.", "kind", records)
        yield _counters(
            "sentiment_messages", "Messages, by how they were taken.", "turn", self._turns
        )
        yield _counters("sentiment_events", "Events emitted.", "kind", self._events)
        yield _histograms(
            "sentiment_event_latency_seconds",
            "Time from a record's arrival until its events were sent.",
            [],
            [([], self._latency)],
        )
        lag = GaugeMetricFamily(
            "sentiment_consumer_lag", "Records waiting to be read.", labels=["partition"]
        )
        for partition, behind in self._lag().items():
            lag.add_metric([str(partition)], behind)
        yield lag


class _MoodMetrics(Collector):
    """For calibration. With one user these are a mood timeline, so they can be turned off."""

    def __init__(self, registry: CollectorRegistry) -> None:
        self._dimensions = [_Buckets(_SCORE_BOUNDS) for _ in DIMENSIONS]
        self._signals: dict[str, _Buckets] = defaultdict(lambda: _Buckets(_SCORE_BOUNDS))
        self._confidence = _Buckets(_SCORE_BOUNDS)
        self._styles: dict[str, int] = dict.fromkeys(STYLES, 0)
        self._outcomes = {"fell": 0, "same": 0, "rose": 0}
        self._frustration_at_concise: dict[str, float] = {}
        self._left_at: dict[str, dict[str, int]] = {}
        self._transitions = Counter(
            "sentiment_strategy_transitions", "Strategy changes.", ["from", "to"], registry=registry
        )
        self._flaps = Counter(
            "sentiment_strategy_flaps",
            "Returns to a strategy soon after leaving it.",
            ["style"],
            registry=registry,
        )
        self._verdicts = Counter(
            "sentiment_feedback", "Verdicts on readings.", ["style", "verdict"], registry=registry
        )
        self._verdicts_by_score = Counter(
            "sentiment_feedback_scores",
            "Verdicts, by the score that each dimension had.",
            ["dimension", "band", "verdict"],
            registry=registry,
        )
        self._start_at_zero()
        registry.register(self)

    def _start_at_zero(self) -> None:
        """Prometheus misses the first increase of a series that it has not seen at zero."""
        for style in STYLES:
            self._flaps.labels(style)
            for other in set(STYLES) - {style}:
                self._transitions.labels(style, other)
        for verdict in ("right", "wrong"):
            for style in STYLES:
                self._verdicts.labels(style, verdict)
            for dimension in DIMENSIONS:
                for band in _BANDS:
                    self._verdicts_by_score.labels(dimension, band, verdict)

    def turn(self, session_id: str, reading: Reading) -> None:
        state, style = reading.state, reading.strategy.style
        for buckets, score in zip(self._dimensions, _dimensions_of(state), strict=False):
            buckets.add(score)
        for signal in state.signals:
            self._signals[signal.name].add(signal.score)
        self._confidence.add(state.confidence)
        self._styles[style] += 1

        before = self._frustration_at_concise.pop(session_id, None)
        if before is not None:
            change = state.frustration - before
            noticeable = abs(change) > _NOTICEABLE_CHANGE
            self._outcomes[("fell" if change < 0 else "rose") if noticeable else "same"] += 1
        if style == "concise":
            self._frustration_at_concise[session_id] = state.frustration

    def transition(self, event: StrategyEvent) -> None:
        style = event.strategy.style
        self._transitions.labels(event.previous_style, style).inc()
        left_at = self._left_at.setdefault(event.session_id, {})
        if style in left_at and event.timestamp - left_at[style] <= FLAP_MS:
            self._flaps.labels(style).inc()
        if event.previous_style != "neutral":
            left_at[event.previous_style] = event.timestamp

    def verdict(self, feedback: Feedback) -> None:
        self._verdicts.labels(feedback.style, feedback.verdict).inc()
        for dimension, score in feedback.dimensions.items():
            band = _BANDS[min(int(score * len(_BANDS)), len(_BANDS) - 1)]
            self._verdicts_by_score.labels(dimension, band, feedback.verdict).inc()

    def forget(self, session_id: str) -> None:
        self._frustration_at_concise.pop(session_id, None)
        self._left_at.pop(session_id, None)

    def collect(self) -> Iterator[Metric]:
        yield _histograms(
            "sentiment_dimension_score",
            "Each dimension after a message that was read.",
            ["dimension"],
            zip(([name] for name in DIMENSIONS), self._dimensions, strict=True),
        )
        yield _histograms(
            "sentiment_signal_score",
            "Each extractor's signal after a message that was read.",
            ["signal"],
            [([name], buckets) for name, buckets in self._signals.copy().items()],
        )
        yield _histograms(
            "sentiment_confidence",
            "Confidence after a message that was read.",
            [],
            [([], self._confidence)],
        )
        yield _counters(
            "sentiment_strategy_turns", "Read messages, by strategy.", "style", self._styles
        )
        yield _counters(
            "sentiment_after_concise",
            "What frustration did by the person's next message after a concise turn.",
            "frustration",
            self._outcomes,
        )


class ReplicaMetrics:
    """What a bridge reports about its copy of the window table."""

    def __init__(
        self, registry: CollectorRegistry, *, sessions: Callable[[], int], lag: Callable[[], int]
    ) -> None:
        Gauge(
            "sentiment_replica_sessions", "Live sessions in the replica.", registry=registry
        ).set_function(sessions)
        Gauge(
            "sentiment_replica_lag", "Rows that the replica has yet to read.", registry=registry
        ).set_function(lag)


class BridgeMetrics:
    """What a bridge reports about its callers."""

    def __init__(self, registry: CollectorRegistry) -> None:
        self._requests = Counter(
            "sentiment_http_requests", "Requests.", ["route", "status"], registry=registry
        )
        self._durations = Histogram(
            "sentiment_http_request_seconds",
            "Time to answer a request.",
            ["route"],
            buckets=_SECOND_BOUNDS,
            registry=registry,
        )
        self._tool_calls = Counter(
            "sentiment_tool_calls", "MCP tool calls.", ["tool", "outcome"], registry=registry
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


class _Buckets:
    __slots__ = ("bounds", "counts", "total")

    def __init__(self, bounds: Sequence[float]) -> None:
        self.bounds = bounds
        self.counts = [0] * (len(bounds) + 1)
        self.total = 0.0

    def add(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.total += value


def _histograms(
    name: str, summary: str, labels: list[str], series: Iterable[tuple[list[str], _Buckets]]
) -> Metric:
    family = HistogramMetricFamily(name, summary, labels=labels)
    for values, buckets in series:
        bounds = [*(str(float(bound)) for bound in buckets.bounds), "+Inf"]
        cumulative = zip(bounds, accumulate(buckets.counts.copy()), strict=True)
        family.add_metric(values, list(cumulative), buckets.total)
    return family


def _counters(name: str, summary: str, label: str, counts: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(name, summary, labels=[label])
    for value, count in dict(counts).items():
        family.add_metric([value], count)
    return family

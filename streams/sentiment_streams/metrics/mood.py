"""Metrics for calibration. With one user they are a mood timeline, so they can be turned off."""

from collections.abc import Iterator
from operator import attrgetter

from prometheus_client import CollectorRegistry, Counter
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from sentiment_engine import Reading
from sentiment_engine.reading import DIMENSIONS, STYLES
from sentiment_streams.metrics.tallies import Buckets, counters, histograms
from sentiment_streams.records import Feedback, StrategyEvent

FLAP_MS = 5 * 60_000
"""Going back to a strategy this soon after leaving it counts as flapping."""

_SCORE_BOUNDS = tuple(tenth / 10 for tenth in range(11))
_BANDS = ("0.0-0.2", "0.2-0.4", "0.4-0.6", "0.6-0.8", "0.8-1.0")
_NOTICEABLE_CHANGE = 0.05
_MOST_SIGNALS = 100
_dimensions_of = attrgetter(*DIMENSIONS)


class _BySignal(dict[str, Buckets]):
    """Callers can register extractors under ever new names, and series must stay few."""

    def __missing__(self, name: str) -> Buckets:
        label = name if len(self) < _MOST_SIGNALS else "other"
        return self.setdefault(label, Buckets(_SCORE_BOUNDS))


class MoodMetrics(Collector):
    def __init__(self, registry: CollectorRegistry) -> None:
        self._dimensions = [Buckets(_SCORE_BOUNDS) for _ in DIMENSIONS]
        self._signals = _BySignal()
        self._confidence = Buckets(_SCORE_BOUNDS)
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
        yield histograms(
            "sentiment_dimension_score",
            "Each dimension after a message that was read.",
            ["dimension"],
            dict(zip(DIMENSIONS, self._dimensions, strict=True)),
        )
        yield histograms(
            "sentiment_signal_score",
            "Each extractor's signal after a message that was read.",
            ["signal"],
            self._signals,
        )
        yield histograms(
            "sentiment_confidence",
            "Confidence after a message that was read.",
            [],
            {(): self._confidence},
        )
        yield counters(
            "sentiment_strategy_turns", "Read messages, by strategy.", ["style"], self._styles
        )
        yield counters(
            "sentiment_after_concise",
            "What frustration did by the person's next message after a concise turn.",
            ["frustration"],
            self._outcomes,
        )

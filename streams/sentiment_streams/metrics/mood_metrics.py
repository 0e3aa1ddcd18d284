"""Every metric that moves with a mood. For one person they are a mood log, so they can be off."""

import time
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import get_args

from prometheus_client import CollectorRegistry, Counter

from sentiment_engine import DIMENSIONS, SETBACK_FROM, STRATEGY_MOODS, STYLES, Cause, State
from sentiment_streams.metrics.histograms import Histograms
from sentiment_streams.records import Event, Feedback, StrategyEvent
from sentiment_streams.sessions.alerts import BUILT_IN_REASONS
from sentiment_streams.sessions.step import Outcome

FLAP_MS = 5 * 60_000
"""Going back to a strategy this soon after leaving it counts as flapping."""
SCORED_PER_SECOND = 200
"""A state fills some 14 histograms, so a busy worker samples."""

_SCORE_BOUNDS = tuple(tenth / 10 for tenth in range(11))
_BANDS = ("0.0-0.2", "0.2-0.4", "0.4-0.6", "0.6-0.8", "0.8-1.0")
_MOST_SIGNALS = 100
_MOODS_AND_CAUSES = (
    *(("frustrated", cause) for cause in get_args(Cause)),
    *((mood, "") for mood in (*STRATEGY_MOODS, "neutral") if mood != "frustrated"),
)


class MoodMetrics:
    def __init__(self, registry: CollectorRegistry, label_names: Sequence[str]) -> None:
        counter = partial(Counter, registry=registry)
        scores = partial(Histograms, bounds=_SCORE_BOUNDS, registry=registry)
        dimensions = scores(
            "sentiment_dimension_score", "Each dimension after a message.", "dimension"
        ).series
        self._dimensions = {name: dimensions[name] for name in DIMENSIONS}
        self._signals = scores(
            "sentiment_signal_score", "Each extractor's signal after a message.", "signal"
        ).series
        self._confidence = scores("sentiment_confidence", "Confidence after a message.").series[""]
        turns = counter("sentiment_strategy_turns", "Read messages, by strategy.", ["style"])
        self._turns = {style: turns.labels(style) for style in STYLES}
        self._mood_turns = counter(
            "sentiment_mood_turns", "Read messages, by mood.", ["mood", "cause", *label_names]
        )
        self._mood_turns_of = cache(self._start_labelled)
        self._setbacks = counter(
            "sentiment_setbacks", "The person's turns that were setbacks.", ["cause", *label_names]
        )
        self._alerts = counter("sentiment_alerts", "Alerts raised.", ["alert", *label_names])
        self._reasons = set(BUILT_IN_REASONS)
        events = counter("sentiment_events", "Events emitted.", ["kind"])
        self._state_events, self._strategy_events = map(events.labels, ("state", "strategy"))
        self._transitions = counter(
            "sentiment_strategy_transitions", "Strategy changes.", ["from", "to"]
        )
        self._series = cache(Counter.labels)  # A look-up costs twice as much as a count.
        self._flaps = counter(
            "sentiment_strategy_flaps", "Returns to a strategy soon after leaving it.", ["style"]
        )
        self._verdicts = counter(
            "sentiment_feedback", "Verdicts on readings.", ["style", "verdict"]
        )
        self._verdicts_by_score = counter(
            "sentiment_feedback_scores",
            "Verdicts, by the score that each dimension had.",
            ["dimension", "band", "verdict"],
        )
        self._signal_names: set[str] = set()
        self._second = self._scored_this_second = 0
        self._left_at: dict[str, dict[str, int]] = {}
        self._start_at_zero()
        self._mood_turns_of(("",) * len(label_names))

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

    def _start_labelled(self, labels: tuple[str, ...]) -> dict[tuple[str, str], Counter]:
        """Start every series that has these labels, and give those of the moods and causes."""
        for cause in get_args(Cause):
            self._setbacks.labels(cause, *labels)
        for reason in BUILT_IN_REASONS:
            self._alerts.labels(reason, *labels)
        return {pair: self._mood_turns.labels(*pair, *labels) for pair in _MOODS_AND_CAUSES}

    def count(self, outcome: Outcome, labels: tuple[str, ...], hits: list[Counter]) -> None:
        """Add to `hits` each series that is to go up by one. `labels` are those of the metrics."""
        mood_turns = self._mood_turns_of(labels)
        if outcome.turn and (state := outcome.turn.reading.state).setback >= SETBACK_FROM:
            hits.append(self._series(self._setbacks, state.cause or "other", *labels))
        for alert in outcome.alerts:
            reason = _capped_name(alert.reason, self._reasons)
            hits.append(self._series(self._alerts, reason, *labels))
        for event in outcome.events:
            hits += self.hit_by(event)
        if outcome.taken_as == "read":
            reading = outcome.reading
            state, mood = reading.state, reading.strategy.mood or "neutral"
            cause = (state.cause or "other") if mood == "frustrated" else ""
            hits += self._turns[reading.strategy.style], mood_turns[mood, cause]
            self._sample_scores(state)
        elif outcome.taken_as == "reset":
            self.forget([outcome.session.id])
        elif outcome.feedback:
            self._verdict(outcome.feedback)

    def _sample_scores(self, state: State) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._scored_this_second = second, 0
        if self._scored_this_second < SCORED_PER_SECOND:
            self._scored_this_second += 1
            self._observe_scores(state)

    def hit_by(self, event: Event) -> list[Counter]:
        """The series that an event adds to. Call this for a session's events in their order."""
        if not isinstance(event, StrategyEvent):
            return [self._state_events]
        hits, style = [self._strategy_events], event.strategy.style
        if style == event.previous_style:  # Only the mood has changed.
            return hits
        hits.append(self._series(self._transitions, event.previous_style, style))
        left_at = self._left_at.setdefault(event.session_id, {})
        if style in left_at and event.timestamp - left_at[style] <= FLAP_MS:
            hits.append(self._series(self._flaps, style))
        if event.previous_style != "neutral":
            left_at[event.previous_style] = event.timestamp
        return hits

    def _verdict(self, feedback: Feedback) -> None:
        self._verdicts.labels(feedback.style, feedback.verdict).inc()
        for dimension, score in feedback.dimensions.items():
            band = _BANDS[min(int(score * len(_BANDS)), len(_BANDS) - 1)]
            self._verdicts_by_score.labels(dimension, band, feedback.verdict).inc()

    def forget(self, session_ids: Iterable[str]) -> None:
        for session_id in session_ids:
            self._left_at.pop(session_id, None)

    def _observe_scores(self, state: State) -> None:
        for dimension, buckets in self._dimensions.items():
            buckets.observe(getattr(state, dimension))
        for signal in state.signals:
            self._signals[_capped_name(signal.name, self._signal_names)].observe(signal.score)
        self._confidence.observe(state.confidence)


def _capped_name(name: str, known: set[str]) -> str:
    """Callers can register extractors under ever new names, and series must stay few."""
    if len(known) < _MOST_SIGNALS:
        known.add(name)
    return name if name in known else "other"

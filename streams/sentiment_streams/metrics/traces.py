"""Exports turns and alerts as OpenTelemetry evaluation events. It needs the `otel` extra.

In OpenTelemetry an event is a log record with a name. Each one here carries the trace context of
its message, and no words.
"""

from collections.abc import Iterable
from threading import Thread

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.logs import SeverityNumber
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from sentiment_engine import CAUSES_IN_WORDS, SETBACK_FROM
from sentiment_streams.records import AlertEvent, TurnEvent

EVENT_NAME = "gen_ai.evaluation.result"

_MOST_QUEUED = 20_000
"""A worker scores a whole fetch at once, which would overflow the SDK's queue of 2,048."""
_FLUSH_SECONDS = 0.5
_PROPAGATOR = TraceContextTextMapPropagator()

_Attributes = dict[str, str | float | None]


class Traces:
    """The SDK sends from its own thread, and drops the oldest events once its queue is full."""

    def __init__(self, endpoint: str) -> None:
        url = endpoint.rstrip("/").removesuffix("/v1/logs") + "/v1/logs"
        named = Resource.create({SERVICE_NAME: "sentiment-archaeology"})
        resource = named.merge(OTELResourceDetector().detect())  # OTEL_SERVICE_NAME still wins.
        self._provider = LoggerProvider(resource, shutdown_on_exit=False)
        batches = BatchLogRecordProcessor(OTLPLogExporter(url), max_queue_size=_MOST_QUEUED)
        self._provider.add_log_record_processor(batches)
        self._logger = self._provider.get_logger("sentiment_streams")

    def export(self, turn: TurnEvent | None, alerts: Iterable[AlertEvent]) -> None:
        if turn:
            self._turn(turn)
        for alert in alerts:
            self._alert(alert)

    def _turn(self, turn: TurnEvent) -> None:
        attributes: _Attributes = {
            "gen_ai.evaluation.name": "setback",
            "gen_ai.evaluation.score.value": turn.setback,
            "gen_ai.evaluation.score.label": "fail" if turn.setback >= SETBACK_FROM else "pass",
            "sentiment.frustration": turn.frustration,
        }
        self._emit(turn, SeverityNumber.INFO, attributes)

    def _alert(self, alert: AlertEvent) -> None:
        attributes: _Attributes = {
            "gen_ai.evaluation.name": "alert",
            "gen_ai.evaluation.score.label": alert.reason,
        }
        self._emit(alert, SeverityNumber.WARN, attributes)

    def close(self) -> None:
        """Send what is queued. The SDK alone would retry a dead endpoint for up to 30 seconds."""
        flushing = Thread(target=self._provider.shutdown, daemon=True)
        flushing.start()
        flushing.join(_FLUSH_SECONDS)

    def _emit(
        self, event: TurnEvent | AlertEvent, severity: SeverityNumber, attributes: _Attributes
    ) -> None:
        attributes |= {
            "gen_ai.evaluation.explanation": event.cause and CAUSES_IN_WORDS[event.cause],
            "gen_ai.conversation.id": event.session_id,
            "sentiment.event_id": event.event_id,
            "sentiment.message_id": event.message_id,
            "sentiment.mood": event.mood,
            "sentiment.cause": event.cause,
            "sentiment.setbacks_in_a_row": event.setbacks_in_a_row,
            **{f"sentiment.label.{name}": value for name, value in event.labels.items()},
        }
        self._logger.emit(
            event_name=EVENT_NAME,
            timestamp=event.timestamp * 1_000_000,
            context=_context_of(event.traceparent),
            severity_number=severity,
            attributes={name: value for name, value in attributes.items() if value is not None},
        )


def _context_of(traceparent: str | None) -> Context:
    return (
        _PROPAGATOR.extract({"traceparent": traceparent}, Context()) if traceparent else Context()
    )

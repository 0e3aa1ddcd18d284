"""Evaluation events from the embedded runtime. The team's walk-through covers a worker's."""

import signal
import socket
import sys

import pytest
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from prometheus_client import CollectorRegistry

from sentiment_engine import Message
from sentiment_streams.opening import open_runtime
from sentiment_streams.settings import SettingsError, load_settings
from tests.support.events import ASKS_FOR_HUMAN, SETBACK, TRACEPARENT
from tests.support.otlp import otlp_receiver
from tests.support.processes import eventually
from tests.support.service import CALM, start_service


def runtime_with(endpoint, tmp_path):
    settings = load_settings(otlp_endpoint=endpoint, data_dir=tmp_path)
    return open_runtime(settings, CollectorRegistry())


async def test_each_turn_and_alert_is_an_event_in_its_messages_trace(tmp_path):
    with otlp_receiver() as (url, events):
        async with runtime_with(url, tmp_path) as runtime:
            await runtime.push(Message("user", CALM, labels={"tenant": "acme"}))
            await runtime.push(Message("assistant", "Done."), TRACEPARENT)
            asked = Message("user", f"{SETBACK}. {ASKS_FOR_HUMAN}", id="m2")
            reading, alerts = await runtime.push_with_alerts(asked, TRACEPARENT)
            await runtime.push(asked, TRACEPARENT)
        await eventually(lambda: events)

    calm, turn, *raised = events
    assert (calm["trace"], calm["gen_ai.evaluation.score.label"]) == (("", ""), "pass")
    assert (turn["gen_ai.evaluation.name"], turn["gen_ai.evaluation.score.label"]) == (
        "setback",
        "fail",
    )
    assert turn["gen_ai.evaluation.score.value"] == reading.state.setback
    assert [(e["sentiment.event_id"], e["gen_ai.evaluation.score.label"]) for e in raised] == [
        (alert.event_id, alert.reason) for alert in alerts
    ]
    assert alerts[0].reason == "wants_human"
    for event in (turn, *raised):
        assert event["name"] == "gen_ai.evaluation.result"
        assert event["trace"] == tuple(TRACEPARENT.split("-")[1:3])
        assert (event["sentiment.message_id"], event["sentiment.label.tenant"]) == ("m2", "acme")
        assert event["service.name"] == "sentiment-archaeology"
    in_convention = [name for name in vars(gen_ai_attributes).values() if isinstance(name, str)]
    assert {name for name in turn if name.startswith("gen_ai.")} <= set(in_convention)
    assert "same error" not in repr(events)


@pytest.mark.slow
def test_an_endpoint_that_never_answers_holds_up_neither_a_turn_nor_a_shutdown():
    with socket.create_server(("127.0.0.1", 0)) as hung:
        env = {
            "SENTIMENT_OTLP_ENDPOINT": f"http://127.0.0.1:{hung.getsockname()[1]}",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "3600",  # So that any wait for it fails this test.
        }
        with start_service(env=env) as service:
            service.push(CALM)
            hung.settimeout(60)
            with hung.accept()[0]:
                assert service.push(ASKS_FOR_HUMAN)["alerts"]
                service.program.signal(signal.SIGTERM)
                assert service.program.wait(20) is not None
        assert "Traceback" not in service.program.output


def test_without_the_extra_the_error_says_how_to_add_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentiment_streams.metrics.traces", None)
    with pytest.raises(SettingsError, match=r"otlp_endpoint: .* `otel` extra"):
        runtime_with("http://127.0.0.1:1", tmp_path)

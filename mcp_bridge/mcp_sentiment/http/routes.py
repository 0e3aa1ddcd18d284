"""Every HTTP route except the hooks and MCP."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from mcp_sentiment.core.answers import (
    Explanation,
    HealthAnswer,
    PushAnswer,
    ReadingAnswer,
    answer,
    explanation_answer,
    reading_answer,
)
from mcp_sentiment.core.bridge import Kind
from mcp_sentiment.core.inputs import parse_push, without_nulls
from mcp_sentiment.core.proof import CHALLENGE_HEADER, PROOF_HEADER, proof_for
from mcp_sentiment.core.schemas import Json
from mcp_sentiment.core.version import VERSION
from mcp_sentiment.http.asyncapi import describe_topics
from mcp_sentiment.http.events import EventStream, SessionFilter
from mcp_sentiment.http.parameters import (
    SessionInPath,
    StrictRoute,
    TheBridge,
    bridge_of,
    fields_in_body,
    parse_labels,
    takes_body,
)
from mcp_sentiment.memory.emotion_fields import MemoryFields, read_memory_fields
from sentiment_engine import StrategyMood
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_SESSIONS
from sentiment_streams.records import (
    ActionRecord,
    Calibration,
    Feedback,
    FeedbackRecord,
    IncomingMessage,
    encode_json,
    parse,
)
from sentiment_streams.records.fields import MessageId, SessionId

_KINDS = ",".join(get_args(Kind))
_Labels = Annotated[tuple[str, ...], Query(description="NAME=VALUE. A session must have them all.")]

router = APIRouter(route_class=StrictRoute)
probes = APIRouter()
"""The two routes that need no token."""


@router.post(
    "/v1/messages",
    response_model=PushAnswer,
    openapi_extra=takes_body(IncomingMessage | ActionRecord),
)
async def push_message(request: Request) -> Response:
    """Count a message or an action, and answer as of it. Its events carry any `traceparent`."""
    # On this busiest route, a dependency and FastAPI's own encoding would add a tenth to the time.
    bridge = await bridge_of(request)
    record = parse_push(await fields_in_body(request))
    traceparent = request.headers.get("traceparent")
    reading, alerts = await bridge.runtime.push_with_alerts(record, traceparent)
    body = encode_json(answer(reading, session_id=record.session_id, alerts=alerts))
    return Response(body, media_type="application/json")


@router.get("/v1/sessions/{session_id:any_text}")
async def read_session(
    bridge: TheBridge, session_id: SessionInPath, after: MessageId = None
) -> ReadingAnswer:
    """Read a session, decayed to now. `after` first waits for the message with that id."""
    return reading_answer(await bridge.runtime.read(session_id, after), session_id)


@router.delete("/v1/sessions/{session_id:any_text}")
async def reset_session(bridge: TheBridge, session_id: SessionInPath) -> ReadingAnswer:
    """Forget a session's messages."""
    await bridge.runtime.reset(session_id)
    return reading_answer(await bridge.runtime.read(session_id), session_id)


@router.get("/v1/sessions")
async def list_sessions(
    bridge: TheBridge,
    limit: Annotated[int, Query(ge=1, le=MAX_SESSIONS)] = 1000,
    label: _Labels = (),
    mood: StrategyMood | None = None,
    min_setbacks: Annotated[int, Query(ge=0, description="The shortest run of setbacks.")] = 0,
) -> dict[Literal["sessions"], list[str]]:
    """List live sessions, most recently written first."""
    labels = parse_labels(label)
    return {"sessions": await bridge.runtime.sessions(limit, labels, mood, min_setbacks)}


@router.get("/v1/explanations/{session_id:any_text}")
async def explain_session(bridge: TheBridge, session_id: SessionInPath) -> Explanation:
    """Give a session's reading and its reasons in plain text."""
    return await explanation_answer(bridge.runtime, session_id)


@router.get("/v1/memory-fields/{session_id:any_text}")
async def get_memory_fields(bridge: TheBridge, session_id: SessionInPath) -> MemoryFields:
    """Give the emotion fields and tag for a memory written now."""
    return await read_memory_fields(bridge.runtime, session_id)


@router.get("/v1/events", response_class=EventStream, status_code=200)
async def stream_events(
    bridge: TheBridge,
    request: Request,
    session_id: SessionId | None = None,
    label: _Labels = (),
    mood: StrategyMood | None = None,
    kinds: Annotated[str, Query(description=f"Any of {_KINDS}.")] = "state,strategy",
) -> EventStream:
    """Follow events of the given kinds as server-sent events."""
    wanted = set(kinds.split(","))
    if not wanted.issubset(get_args(Kind)):
        raise Refused(f"kinds: must be any of {_KINDS}")
    if "turn" in wanted and not bridge.settings.turn_events:
        raise Refused("kinds: turn events are off. The setting turn_events turns them on.")
    sessions = SessionFilter(parse_labels(label), mood, session_id)
    return EventStream(request.app.state.event_streams, wanted, sessions)


@router.post("/v1/feedback", openapi_extra=takes_body(FeedbackRecord))
async def give_feedback(bridge: TheBridge, request: Request) -> ReadingAnswer:
    """Say whether the current reading is right. A correction takes effect at once."""
    record = parse(FeedbackRecord, without_nulls(await fields_in_body(request)))
    return reading_answer(await bridge.runtime.give_feedback(record), record.session_id)


@router.get("/v1/feedback")
async def export_feedback(bridge: TheBridge) -> dict[Literal["feedback"], list[Feedback]]:
    """Export every kept verdict."""
    return {"feedback": await bridge.runtime.feedback()}


@router.delete("/v1/feedback")
async def erase_feedback(bridge: TheBridge) -> dict[Literal["erased"], int]:
    """Erase every kept verdict, and say how many there were."""
    return {"erased": await bridge.runtime.erase_feedback()}


@router.put("/v1/calibration", openapi_extra=takes_body(Calibration))
async def set_calibration(bridge: TheBridge, request: Request) -> Calibration:
    """Replace the fitted weights and thresholds, here and in every worker, with no restart."""
    calibration = parse(Calibration, await fields_in_body(request))
    await bridge.runtime.calibrate(calibration)
    return calibration


@router.get("/v1/status")
async def get_status(bridge: TheBridge) -> HealthAnswer:
    """Say what is wrong with the service, if anything, and when each client's hook last ran."""
    return answer(bridge.runtime.health(), version=VERSION, hooks=bridge.chats.last_heard())


@router.get("/asyncapi.json")
async def get_asyncapi(bridge: TheBridge) -> Json:
    """Describe the records and events on the Kafka topics."""
    return await asyncio.to_thread(describe_topics, bridge.settings)


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(bridge: TheBridge) -> PlainTextResponse:
    """Give the metrics, for Prometheus."""
    bridge.metrics.ready.set(not bridge.problems())
    # A collector may wait for another process.
    text = await asyncio.to_thread(generate_latest, bridge.metrics.registry)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_LATEST)


@dataclass
class Probe:
    ok: bool
    problems: tuple[str, ...] = ()


@probes.get("/healthz", openapi_extra={"security": []})
async def check_health(bridge: TheBridge, request: Request, response: Response) -> Probe:
    """Answer while the process runs."""
    challenge = request.headers.get(CHALLENGE_HEADER)
    if challenge and (proof := proof_for(challenge, request.app.state.token, bridge.settings.port)):
        response.headers[PROOF_HEADER] = proof
    return Probe(ok=True)


@probes.get("/readyz", openapi_extra={"security": []}, responses={503: {"model": Probe}})
async def check_readiness(bridge: TheBridge, response: Response) -> Probe:
    """Answer 200 if readings can be served, and otherwise 503 with the problems."""
    if problems := bridge.problems():
        response.status_code = 503
    return Probe(not problems, problems)

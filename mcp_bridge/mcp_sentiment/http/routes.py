"""The HTTP routes."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from mcp_sentiment import VERSION
from mcp_sentiment.core.bridge import Bridge, Explanation
from mcp_sentiment.core.misspellings import refuse_misspelt
from mcp_sentiment.hooks import prompt_hook
from mcp_sentiment.http.endpoint import Endpoint
from mcp_sentiment.http.events import KINDS, EventStream
from mcp_sentiment.http.responses import json_response
from mcp_sentiment.memory.emotion_fields import MemoryFields
from sentiment_engine import Reading, State, Strategy
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_SESSIONS
from sentiment_streams.records import (
    Feedback,
    FeedbackRecord,
    IncomingMessage,
    decode_json,
    parse,
    parse_message,
    parse_session_id,
)
from sentiment_streams.records.fields import MessageId, SessionId
from sentiment_streams.runtime import Health


@dataclass
class Answer:
    """A session's reading. `hint` is the strategy worded for a prompt, and empty when neutral."""

    session_id: str
    state: State
    strategy: Strategy
    hint: str


@dataclass
class Sessions:
    sessions: list[str]


@dataclass
class Verdicts:
    feedback: list[Feedback]


@dataclass
class Erased:
    erased: int


@dataclass(frozen=True, slots=True)
class Status(Health):
    """`hooks` gives the time of the last prompt from each `X-Sentiment-Client`."""

    version: str
    hooks: dict[str, int]


@dataclass
class Probe:
    ok: bool
    problems: tuple[str, ...] = ()


@dataclass
class ReadQuery:
    after: MessageId = None


@dataclass
class SessionsQuery:
    limit: Annotated[int, Field(ge=1, le=MAX_SESSIONS, description="The most to list.")] = 1000


@dataclass
class EventsQuery:
    session_id: SessionId | None = None
    kinds: Annotated[str, Field(description=f"Any of {','.join(KINDS)}.")] = "state,strategy"


def _answer(session_id: str, reading: Reading) -> Answer:
    return Answer(session_id, reading.state, reading.strategy, reading.hint)


def _session_in_path(request: Request) -> str:
    try:
        # The router's own decoding would merge different ids, by replacing the bytes at fault.
        unquote_to_bytes(request.scope["raw_path"]).decode()
    except UnicodeDecodeError:
        raise Refused("session_id: must be percent-encoded UTF-8") from None
    return parse_session_id(request.path_params["session_id"])


async def _fields(request: Request) -> dict[str, Any]:
    fields = decode_json(await request.body())
    if not isinstance(fields, dict):
        raise Refused("The body must be a JSON object.")
    refuse_misspelt(fields)
    return fields


async def push_message(bridge: Bridge, request: Request) -> Answer:
    """Count a message, and answer as of that message."""
    record = parse_message(await _fields(request))
    return _answer(record.session_id, await bridge.runtime.push(record))


async def read_session(bridge: Bridge, request: Request) -> Answer:
    """Read a session, decayed to now. `after` first waits for the message with that id."""
    session_id = _session_in_path(request)
    after = parse(ReadQuery, dict(request.query_params)).after
    return _answer(session_id, await bridge.runtime.read(session_id, after))


async def reset_session(bridge: Bridge, request: Request) -> Answer:
    """Forget a session's messages."""
    session_id = _session_in_path(request)
    await bridge.runtime.reset(session_id)
    return _answer(session_id, await bridge.runtime.read(session_id))


async def list_sessions(bridge: Bridge, request: Request) -> Sessions:
    """List live sessions, most recently written first."""
    limit = parse(SessionsQuery, dict(request.query_params)).limit
    return Sessions(bridge.runtime.recent_sessions(limit))


async def explain_session(bridge: Bridge, request: Request) -> Explanation:
    """Give a session's reading and its reasons in plain text."""
    return await bridge.explain(_session_in_path(request))


async def get_memory_fields(bridge: Bridge, request: Request) -> MemoryFields:
    """Give the emotion fields and tag for a memory written now."""
    return await bridge.memory_fields(_session_in_path(request))


async def stream_events(bridge: Bridge, request: Request) -> EventStream:
    """Follow state and strategy events as server-sent events."""
    query = parse(EventsQuery, dict(request.query_params))
    kinds = set(query.kinds.split(","))
    if not kinds.issubset(KINDS):
        raise Refused(f"kinds: must be any of {','.join(KINDS)}")
    return bridge.event_streams.open(kinds, query.session_id)


async def give_feedback(bridge: Bridge, request: Request) -> Answer:
    """Say whether the current reading is right. A correction takes effect at once."""
    fields = await _fields(request)
    record = parse(FeedbackRecord, {name: v for name, v in fields.items() if v is not None})
    return _answer(record.session_id, await bridge.runtime.give_feedback(record))


async def export_feedback(bridge: Bridge, request: Request) -> Verdicts:
    """Export every kept verdict."""
    return Verdicts(await bridge.runtime.feedback())


async def erase_feedback(bridge: Bridge, request: Request) -> Erased:
    """Erase every kept verdict."""
    return Erased(await bridge.runtime.erase_feedback())


async def get_status(bridge: Bridge, request: Request) -> Status:
    """Describe the service and whatever is wrong with it."""
    health = asdict(bridge.runtime.health())
    return Status(**health, version=VERSION, hooks=bridge.hooked.last_heard())


async def get_metrics(bridge: Bridge, request: Request) -> Response:
    """Give the metrics, for Prometheus."""
    return Response(generate_latest(bridge.registry), media_type=CONTENT_TYPE_LATEST)


async def check_health(bridge: Bridge, request: Request) -> Probe:
    """Answer while the process runs."""
    return Probe(ok=True)


async def check_readiness(bridge: Bridge, request: Request) -> Response:
    """Answer 200 if readings can be served, and otherwise 503 with the problems."""
    problems = bridge.problems()
    return json_response(Probe(not problems, problems), 503 if problems else 200)


_HOOK_JSON = dict[str, Any]

ENDPOINTS = (
    Endpoint("POST", "/v1/messages", push_message, Answer, body=IncomingMessage),
    Endpoint("GET", "/v1/sessions/{session_id}", read_session, Answer, query=ReadQuery),
    Endpoint("DELETE", "/v1/sessions/{session_id}", reset_session, Answer),
    Endpoint("POST", "/v1/hooks/claude-code", prompt_hook.claude_code_hook, _HOOK_JSON, body=Any),
    Endpoint("POST", "/v1/hooks/cursor", prompt_hook.cursor_hook, _HOOK_JSON, body=Any),
    Endpoint("GET", "/v1/sessions", list_sessions, Sessions, query=SessionsQuery),
    Endpoint("GET", "/v1/explanations/{session_id}", explain_session, Explanation),
    Endpoint("GET", "/v1/memory-fields/{session_id}", get_memory_fields, MemoryFields),
    Endpoint(
        "GET", "/v1/events", stream_events, str, query=EventsQuery, media_type="text/event-stream"
    ),
    Endpoint("POST", "/v1/feedback", give_feedback, Answer, body=FeedbackRecord),
    Endpoint("GET", "/v1/feedback", export_feedback, Verdicts),
    Endpoint("DELETE", "/v1/feedback", erase_feedback, Erased),
    Endpoint("GET", "/v1/status", get_status, Status),
    Endpoint("GET", "/metrics", get_metrics, str, media_type="text/plain"),
    Endpoint("GET", "/healthz", check_health, Probe),
    Endpoint("GET", "/readyz", check_readiness, Probe),
)

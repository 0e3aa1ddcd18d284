"""The public topics as an AsyncAPI document. Run this module to print it."""

import json

from mcp_sentiment.core.schemas import Json, documented_schema_of
from mcp_sentiment.core.version import VERSION
from sentiment_streams.kafka.topic_plan import Topics
from sentiment_streams.records import (
    ActionRecord,
    FeedbackRecord,
    IncomingMessage,
    ResetRecord,
    StateEvent,
    StrategyEvent,
)
from sentiment_streams.settings import Settings

_RECORDS = {
    "message": IncomingMessage,
    "action": ActionRecord,
    "reset": ResetRecord,
    "feedback": FeedbackRecord,
}
_HEADERS = {
    "type": "object",
    "properties": {"traceparent": {"type": "string", "description": "W3C trace context."}},
}
_KEY = {"type": "string", "description": "The session id. In a record it stands in for the field."}


def describe_topics(settings: Settings) -> Json:
    topics = Topics(settings)
    records = {name: _record_schema(shape) for name, shape in _RECORDS.items()}
    state = documented_schema_of(StateEvent, "serialization")
    strategy = documented_schema_of(StrategyEvent, "serialization")
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Sentiment Archaeology", "version": VERSION},
        "defaultContentType": "application/json",
        "channels": {
            "messages": _channel(topics.messages, records),
            "state": _channel(topics.state, {"state": state}),
            "strategy": _channel(topics.strategy, {"strategy": strategy}),
        },
        "operations": {
            "readRecords": {"action": "receive", "channel": {"$ref": "#/channels/messages"}},
            "sendState": {"action": "send", "channel": {"$ref": "#/channels/state"}},
            "sendStrategy": {"action": "send", "channel": {"$ref": "#/channels/strategy"}},
        },
    }


def _record_schema(shape: object) -> Json:
    schema = documented_schema_of(shape, "validation")
    required = [name for name in schema["required"] if name != "session_id"]
    # On Kafka the key may give the session id, and a record without a `type` is a message.
    return schema | {
        "required": [*required, "type"] if "type" in schema["properties"] else required
    }


def _channel(topic: str, payloads: dict[str, Json]) -> Json:
    shared = {"headers": _HEADERS, "bindings": {"kafka": {"key": _KEY}}}
    messages = {name: {"payload": payload, **shared} for name, payload in payloads.items()}
    return {"address": topic, "messages": messages}


if __name__ == "__main__":
    print(json.dumps(describe_topics(Settings.model_construct()), indent=2))

"""The public topics as an AsyncAPI document. Run this module to print it."""

import json

from mcp_sentiment.core.schemas import Json, documented_schema_of
from mcp_sentiment.core.version import VERSION
from sentiment_streams.kafka.topic_plan import Topics
from sentiment_streams.records import (
    EVENT_TYPES,
    ActionRecord,
    FeedbackRecord,
    IncomingMessage,
    ResetRecord,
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
    channels = {"messages": _channel(topics.messages, records)}
    operations = {"readRecords": _operation("receive", "messages")}
    for kind, shape in EVENT_TYPES.items():
        topic = topics.events[kind]
        name = topic.rpartition(".")[2]
        channels[name] = _channel(topic, {kind: documented_schema_of(shape, "serialization")})
        operations[f"send{kind.title()}"] = _operation("send", name)
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Sentiment Archaeology", "version": VERSION},
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": operations,
    }


def _operation(action: str, channel: str) -> Json:
    return {"action": action, "channel": {"$ref": f"#/channels/{channel}"}}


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

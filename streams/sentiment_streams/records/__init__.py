"""What travels on the topics and through the bridge, and how every edge reads it."""

from sentiment_streams.records.json_input import check_nesting, decode_json
from sentiment_streams.records.parsing import (
    describe_problem,
    encode_record,
    parse,
    parse_feedback,
    parse_message,
    parse_record,
    parse_session_id,
    refusal,
    refuse_misspelt_session,
    to_record,
    validate,
)
from sentiment_streams.records.shapes import (
    Event,
    Feedback,
    FeedbackRecord,
    IncomingMessage,
    Pattern,
    Record,
    ResetRecord,
    StateEvent,
    StrategyEvent,
    Trigger,
)

__all__ = [
    "Event",
    "Feedback",
    "FeedbackRecord",
    "IncomingMessage",
    "Pattern",
    "Record",
    "ResetRecord",
    "StateEvent",
    "StrategyEvent",
    "Trigger",
    "check_nesting",
    "decode_json",
    "describe_problem",
    "encode_record",
    "parse",
    "parse_feedback",
    "parse_message",
    "parse_record",
    "parse_session_id",
    "refusal",
    "refuse_misspelt_session",
    "to_record",
    "validate",
]

"""What a caller may push: a message, or an action that has no words."""

from mcp_sentiment.core.schemas import Json
from sentiment_streams.records import ActionRecord, TimedRecord, parse, parse_message


def parse_push(fields: Json) -> TimedRecord:
    """A message may have extra fields, so whatever has a role is one."""
    given = without_nulls(fields)
    if "role" in given or ("action" not in given and given.get("type") != "action"):
        return parse_message(fields)
    return parse(ActionRecord, given | {"type": "action"})


def without_nulls(fields: Json) -> Json:
    """Programs and models send null for a field that they mean to leave out."""
    return {name: value for name, value in fields.items() if value is not None}

"""The exports of support desks that the usual column names do not explain.

Each is a mapping, as for a source topic. `parent` holds the fields around the list of rows, and a
label called `title` is the conversation's title.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

from sentiment_history.transcripts.entries import Fields
from sentiment_streams.mapping import FieldMapping

_REQUESTER = "to_number(parent.requester_id || parent.requester.id || parent.ticket.requester_id)"
_DIRECTION = "not_null(to_number(message_type), message_type)"

# For each desk, the columns that identify its rows, and its mapping.
_DESKS: dict[str, tuple[set[str], dict[str, Any]]] = {
    "zendesk": (
        {"author_id", "public"},
        {
            "session_id": "parent.id || parent.ticket.id",
            "role": f"{_REQUESTER} && (to_number(author_id) == {_REQUESTER}"
            " && 'customer' || 'agent')",
            "content": "plain_body || body || html_body",
            "labels": {"title": "parent.subject || parent.ticket.subject"},
            "filter": "public != `false`",
        },
    ),
    # Chatwoot calls a member of staff a `User`, so only the message's direction can be trusted.
    "chatwoot": (
        {"message_type", "private", "content"},
        {
            "session_id": "conversation_id || conversation.id",
            "role": f"contains([`0`, 'incoming'], {_DIRECTION}) && 'customer'"
            f" || contains([`1`, `3`, 'outgoing', 'template'], {_DIRECTION}) && 'agent'"
            f" || contains([`2`, 'activity'], {_DIRECTION}) && 'system'",
            "content": "content",
            "filter": "!contains([`true`, 'true', 'True', 'TRUE', 't', '1'], private)",
        },
    ),
}


def desk_of(columns: Iterable[str]) -> str | None:
    return next((desk for desk, (marks, _) in _DESKS.items() if marks.issubset(columns)), None)


def with_usual_columns(desk: str, row: Fields, parent: Fields) -> Fields | None:
    """The row with `role`, `content` and the like added, or None for a private note."""
    mapping, record = _mapping(desk), {**row, "parent": parent}
    if mapping.skips(record):
        return None
    found = mapping.to_row(record).items()
    return row | {name: value for name, value in found if value is not None and value is not False}


@cache
def _mapping(desk: str) -> FieldMapping:
    """Compiled on first use, so that reading other files does not import jmespath."""
    return FieldMapping(**_DESKS[desk][1])

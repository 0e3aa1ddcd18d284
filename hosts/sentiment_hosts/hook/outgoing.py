"""What of a host's event may leave the hook."""

import os
from typing import Any

from mcp_sentiment.hooks.hosts import EVENT_FIELD, HINT_STANDS_FIELD, Host
from mcp_sentiment.hooks.tool_calls import persons_part
from sentiment_hosts.hook import host_transcript

_TRANSCRIPT_FIELD = "transcript_path"


def is_scripted(host: Host, fields: dict[str, Any]) -> bool:
    """The hosts say so only in the environment or the transcript, which the service cannot see."""
    if any(os.environ.get(name) in values for name, values in host.script_variables.items()):
        return True
    sources = host.script_sources
    return bool(sources) and host_transcript.source_of(fields.get(_TRANSCRIPT_FIELD)) in sources


def report_of(host: Host, fields: dict[str, Any]) -> dict[str, Any] | None:
    """What the service needs to know, if anything. A tool's input and output are never in it."""
    event = host.event_of(fields)
    if event == host.prompt_event:
        transcript = fields.get(_TRANSCRIPT_FIELD) if host.keeps_hints else None
        return fields | {HINT_STANDS_FIELD: host_transcript.hint_stands(transcript)}
    names = {EVENT_FIELD, "agent_id", host.session_field, host.turn_field}
    if event == host.reply_event:
        names |= {host.reply_field, host.schedule_field}
    elif event == host.tool_batch_event:
        if not (calls := persons_part(fields.get("tool_calls"))):
            return None
        fields = fields | {"tool_calls": calls}
        names.add("tool_calls")
    elif host.meaning_of(fields) == "nothing":
        return None
    else:
        names.update(*(sign.fields for sign in host.signs))
    return {name: value for name, value in fields.items() if name in names}

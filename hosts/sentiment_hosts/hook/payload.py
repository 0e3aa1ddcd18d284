"""Builds what the hook sends to the service. A field that is not named here stays with the host."""

import os
from typing import Any

from mcp_sentiment.core.hosts import (
    EVENT_FIELD,
    GEMINI,
    HINT_STANDS_FIELD,
    PROMPT_FIELD,
    TIMEZONE_FIELD,
    Host,
)
from mcp_sentiment.hooks.tool_calls import refusals_and_answers
from sentiment_hosts.hook.host_files import TRANSCRIPT_FIELD, gemini_command, hint_stands

# By these, the service tells a subagent's or a schedule's event from the person's.
_AUTHOR_FIELDS = ("agent_id", "source")
_LOCAL_TIME = "/etc/localtime"


def payload_of(host: Host, fields: dict[str, Any]) -> dict[str, Any] | None:
    """None if the event tells the service nothing."""
    event = host.event_of(fields)
    if event == host.prompt_event:
        details = _prompt(host, fields)
    elif event == host.reply_event:
        details = {host.reply_field: fields.get(host.reply_field)}
    elif event == host.tool_batch_event:
        if not (calls := refusals_and_answers(fields.get("tool_calls"))):
            return None
        details = {"tool_calls": calls, TIMEZONE_FIELD: local_timezone()}
    elif host.meaning_of(fields) != "nothing":
        details = {name: fields.get(name) for rule in host.rules for name in rule.fields}
    else:
        return None
    names = (EVENT_FIELD, host.session_field, host.turn_field, *_AUTHOR_FIELDS)
    payload = {name: fields.get(name) for name in names} | details
    return {name: value for name, value in payload.items() if value is not None}


def _prompt(host: Host, fields: dict[str, Any]) -> dict[str, Any]:
    # Its patterns take some milliseconds to compile, which the events of tools need not pay.
    from sentiment_engine.authorship.machine_text import own_words

    transcript = fields.get(TRANSCRIPT_FIELD)
    command = host is GEMINI and gemini_command(transcript, fields.get(host.session_field))
    return {
        PROMPT_FIELD: command or own_words(fields[PROMPT_FIELD]) or "",
        HINT_STANDS_FIELD: hint_stands(transcript) if host.keeps_hints else None,
        TIMEZONE_FIELD: local_timezone(),
    }


def local_timezone() -> str | None:
    """The IANA name of the person's time zone, if this machine can be trusted to know it."""
    name = os.environ.get("TZ", "").removeprefix(":")
    # A machine that is reached over SSH may stand anywhere.
    if not name and "SSH_CONNECTION" not in os.environ and os.path.islink(_LOCAL_TIME):  # noqa: PTH114
        name = os.readlink(_LOCAL_TIME)  # noqa: PTH115
    name = name.rpartition("zoneinfo/")[2]
    # Containers and servers say UTC, wherever the person is. A place has a name like Europe/Lisbon.
    return name if "/" in name and not name.startswith(("/", "Etc/")) else None

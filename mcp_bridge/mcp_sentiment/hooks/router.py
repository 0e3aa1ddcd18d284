"""The hooks of Claude Code and Cursor. Whatever goes wrong, the prompt goes on without a hint."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request

from mcp_sentiment.core.bridge import Bridge
from mcp_sentiment.core.chats import client_of
from mcp_sentiment.core.failures import report_failure
from mcp_sentiment.hearing import is_command
from sentiment_engine import Message, is_machine_written
from sentiment_streams.errors import Refused, Unavailable
from sentiment_streams.records import decode_json, parse_message, parse_session_id

_SECONDS_FOR_A_HINT = 0.5

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Host:
    """A host's names for the parts of its hook JSON."""

    session_field: str
    prompt_event: str
    reply_event: str
    reply_field: str


_CLAUDE_CODE = _Host("session_id", "UserPromptSubmit", "Stop", "last_assistant_message")
_CURSOR = _Host("conversation_id", "beforeSubmitPrompt", "afterAgentResponse", "text")


def hook_router(bridge: Bridge) -> APIRouter:
    router = APIRouter()

    @router.post("/v1/hooks/claude-code")
    async def claude_code_hook(request: Request) -> dict[str, Any]:
        """Take Claude Code's UserPromptSubmit or Stop, and give a prompt its hint."""
        if not (hint := await _hint(_CLAUDE_CODE, bridge, request)):
            return {}
        output = {"hookEventName": _CLAUDE_CODE.prompt_event, "additionalContext": hint}
        return {"hookSpecificOutput": output}

    @router.post("/v1/hooks/cursor")
    async def cursor_hook(request: Request) -> dict[str, Any]:
        """Take Cursor's beforeSubmitPrompt or afterAgentResponse, and give a prompt its hint."""
        if not (hint := await _hint(_CURSOR, bridge, request)):
            return {"continue": True}
        return {"continue": True, "additional_context": hint}

    return router


async def _hint(host: _Host, bridge: Bridge, request: Request) -> str:
    try:
        record = _turn(host, bridge, request, decode_json(await request.body()))
    except Refused as refusal:
        _logger.warning("A hook's input was skipped: %s", refusal)
        return ""
    if record is None:
        return ""
    # The push outlives the deadline, so that a slow message still counts for the next turn.
    push = bridge.tasks.create_task(_push(bridge, record))
    await asyncio.wait([push], timeout=_SECONDS_FOR_A_HINT)
    return push.result() if push.done() and record.role == "user" else ""


def _turn(host: _Host, bridge: Bridge, request: Request, fields: object) -> Message | None:
    """The turn to count, if the hook reports one."""
    if not isinstance(fields, dict):
        raise Refused("The body must be a JSON object.")
    event = fields.get("hook_event_name", host.prompt_event)
    if event not in (host.prompt_event, host.reply_event) or fields.get("agent_id"):
        return None
    session_id = parse_session_id(fields.get(host.session_field))
    is_prompt = event == host.prompt_event
    role, field = ("user", "prompt") if is_prompt else ("assistant", host.reply_field)
    record = parse_message({"session_id": session_id, "role": role, "content": fields.get(field)})
    if is_prompt:
        if is_machine_written(record.content) and not is_command(record.content):
            return None
        # A command is not scored, but it shows where the person is: it may be the `mood` prompt.
        bridge.chats.prompted(client_of(request), session_id)
        if is_machine_written(record.content):
            return None
    else:
        bridge.chats.replied(client_of(request), session_id)
    return record if record.content else None


async def _push(bridge: Bridge, record: Message) -> str:
    try:
        return (await bridge.runtime.push(record)).hint
    except (Refused, Unavailable) as error:
        _logger.warning("A hook got no hint: %s", error)
    except Exception as error:  # No fault of ours may reach the person's prompt.
        report_failure("A hook", error)
    return ""

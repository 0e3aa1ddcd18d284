"""Turns each program's entries into our own records, leaving out what no person or reply said."""

from collections.abc import Iterator
from typing import Any

from mcp_sentiment.hearing import own_words
from sentiment_engine import is_machine_written, to_role
from sentiment_engine.message import ASSISTANT, MACHINE, USER
from sentiment_streams.errors import Refused
from sentiment_streams.records.fields import text_of

Fields = dict[str, Any]

SENDER = "__sender"
"""In a record, who wrote it when that was not the owner."""

_CLAUDE_CODE_FLAGS = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")


def to_fields(entry: Fields) -> Fields | None:
    """Return the message or reset that an entry stands for, if any."""
    if "role" in entry:
        if "__openclaw" in entry:
            return _openclaw(entry, entry)
        return None if _is_the_gateways_own(entry) else _chat_message(entry)
    kind = str(entry.get("type", "")).strip().lower()
    if kind in ("reset", "session.reset"):
        return {"type": "reset", "session_id": entry.get("session_id")}
    if entry.get("traceSchema") == "openclaw-trajectory":
        message = _part(_part(entry, "data"), "message")
        in_transcript = entry.get("source") == "transcript"
        return _openclaw(message, {"timestamp": entry.get("ts")}) if in_transcript else None
    if message := _part(entry, "message"):
        if kind == "message":
            return _openclaw(message, entry)
        if kind in (USER, ASSISTANT):
            return _claude_code(message, entry)
    if kind in ("", "message", USER, "human"):
        raise Refused("role: is missing")
    return None


def _chat_message(entry: Fields) -> Fields | None:
    """Our own messages, and those of the OpenAI and Anthropic APIs."""
    role = entry["role"]
    if role != USER:
        role = ASSISTANT if role == ASSISTANT else to_role(role)
    if role == MACHINE:
        # Nothing reads a tool's output, so it may be of any size and shape.
        return {**entry, "content": ""}
    if role == ASSISTANT and "content" not in entry and "tool_calls" in entry:
        return None
    if isinstance(blocks := entry.get("content"), list) and blocks:
        text = _spoken(blocks)
        return {**entry, "content": text} if text else None
    return entry


def _openclaw(message: Fields, event: Fields) -> Fields | None:
    role = message.get("role")
    if role not in (USER, ASSISTANT) or _is_the_gateways_own(message):
        return None
    fields = _said(role, message.get("content"), message.get("timestamp") or event.get("timestamp"))
    if fields is None or role == ASSISTANT:
        return fields
    content = own_words(fields["content"])
    return {**fields, "content": content, SENDER: _sender(_part(message, "__openclaw"))}


def _is_the_gateways_own(message: Fields) -> bool:
    provenance = _part(message, "provenance").get("kind", "external_user")
    return provenance != "external_user" or message.get("model") == "gateway-injected"


def _sender(details: Fields) -> str | None:
    is_owner = details.get("senderIsOwner")
    # Only groups record a sender. Direct chats share one session, and differ by conversation.
    name = details.get("senderId") or _part(details, "transport").get("conversationRef")
    if is_owner or (is_owner is None and not name):
        return None
    return str(name or "guest")


def _claude_code(message: Fields, line: Fields) -> Fields | None:
    role, content = message.get("role", line["type"]), message.get("content")
    if any(line.get(flag) for flag in _CLAUDE_CODE_FLAGS):
        return None
    if role == USER:
        by_machine = _part(line, "origin").get("kind", "human") != "human"
        if by_machine or line.get("promptSource") == "system" or _has_tool_result(content):
            return None
    return _said(role, content, line.get("timestamp"))


def chatgpt_branch(conversation: Fields) -> Iterator[tuple[str, Fields]]:
    """Yield the node ids and visible messages of the branch that was on the screen last."""
    nodes = _part(conversation, "mapping")
    node_id = conversation.get("current_node")
    if node_id is None and nodes:
        raise Refused("current_node: is missing, so the current branch is unknown")
    branch: dict[str, Fields] = {}
    while node_id is not None:
        if not isinstance(node_id, str) or node_id in branch:
            raise Refused("mapping: the nodes' parents do not form a tree")
        if not (node := _part(nodes, node_id)):
            raise Refused("mapping: a node of the current branch is missing")
        branch[node_id] = _part(node, "message")
        node_id = node.get("parent")
    for node_id, message in reversed(branch.items()):
        if fields := _chatgpt(message):
            yield node_id, fields


def _chatgpt(message: Fields) -> Fields | None:
    role, content = _part(message, "author").get("role"), _part(message, "content")
    parts = content.get("parts")
    if (
        role not in (USER, ASSISTANT)
        or content.get("content_type") not in ("text", "multimodal_text")
        or message.get("recipient") not in ("all", None)
        or _part(message, "metadata").get("is_visually_hidden_from_conversation")
        or not isinstance(parts, list)
    ):
        return None
    strings = [part for part in parts if isinstance(part, str)]
    return _said(role, strings, message.get("create_time"))


def _said(role: object, content: object, timestamp: object) -> Fields | None:
    text = _spoken(content if isinstance(content, list) else [content or ""])
    return {"role": role, "content": text, "timestamp": timestamp} if text else None


def _spoken(blocks: list[Any]) -> str:
    """Join the text blocks, without those that a client put beside the person's own."""
    try:
        texts = [text_of([block]) for block in blocks]
    except ValueError as error:
        raise Refused(f"content: {error}") from None
    return "\n".join(text for text in texts if text and not is_machine_written(text))


def _has_tool_result(content: object) -> bool:
    return isinstance(content, list) and any(
        isinstance(block, dict) and block.get("type") == "tool_result" for block in content
    )


def _part(entry: Fields, name: str) -> Fields:
    """A nested object, or an empty one: these formats change without notice."""
    part = entry.get(name)
    return part if isinstance(part, dict) else {}

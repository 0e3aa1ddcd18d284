"""Reads a folder of labelled sets, and parts each into what is tuned on and what is set aside."""

import gzip
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sentiment_engine import Message

CHATS = ("coding-chats", "troubled-chats", "varied-chats", "assistant-chats")
"""Real conversations with an assistant. The other sets only stand in for them."""
_READ_WHOLE = ("coding-chats", "troubled-chats")
"""The phrases were written with all of these in view, so no part of them is unread."""

Conversation = dict[str, Any]


def path_of(folder: Path, name: str) -> Path:
    packed = folder / f"{name}.jsonl.gz"
    return packed if packed.exists() else folder / f"{name}.jsonl"


def group_of(conversation: Conversation) -> str:
    """An id reads "set:group:item" where several lines belong together."""
    return ":".join(conversation["id"].split(":")[:2])


def stable_hash(text: str) -> int:
    return int(hashlib.sha256(text.encode()).hexdigest(), 16)


def conversations(folder: Path, name: str, *, set_aside: bool) -> Iterator[Conversation]:
    """The third of a set's groups that is set aside, or the rest."""
    path = path_of(folder, name)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for conversation in map(json.loads, lines):
            aside = name not in _READ_WHOLE and stable_hash(group_of(conversation)) % 3 == 0
            if aside == set_aside:
                yield conversation


def messages(conversation: Conversation) -> Iterator[tuple[Message, dict[str, float]]]:
    for each in conversation["messages"]:
        zone = each.get("timezone")
        message = Message(each["role"], each["content"], each.get("timestamp"), timezone=zone)
        yield message, each.get("labels") or {}

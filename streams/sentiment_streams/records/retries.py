"""Tells retries from reused ids in a whole conversation.

A window counts an id once. But some exports give every message of a conversation the same id.
"""

from collections.abc import Hashable
from dataclasses import replace

from cachetools import FIFOCache

from sentiment_engine import Message

_REMEMBERED = 20_000


class Retries:
    def __init__(self) -> None:
        self._seen = FIFOCache[int, None](_REMEMBERED)

    def screen(self, message: Message, conversation: Hashable = None) -> Message | None:
        """None for a retry. A message whose id another has used comes back without it."""
        if not message.id:
            return message
        name = conversation, message.id
        if not self._is_new((name, message.role, message.content, message.timestamp)):
            return None
        return message if self._is_new(name) else replace(message, id=None)

    def _is_new(self, key: Hashable) -> bool:
        if (digest := hash(key)) in self._seen:
            return False
        self._seen[digest] = None
        return True

"""Gemini CLI's chats: one object with `messages`, or JSON Lines under a header."""

import re

from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.formats.shared import Format, is_a_row, objects, part, texts

_KINDS = frozenset({"user", "gemini", "info", "warning", "error"})
# Older versions name the folder by a hash, which says nothing.
_PROJECT = re.compile(r"tmp[/\\](?![0-9a-f]{64})([^/\\]+)[/\\]chats[/\\]")


class GeminiChat(Format):
    host = "gemini"

    def __init__(self, builder: EntryBuilder) -> None:
        super().__init__(builder)
        # A message is written again whenever it gains something.
        self._seen: set[int] = set()
        if folder := _PROJECT.search(builder.file.name):
            builder.project = folder[1]

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        if kind in _KINDS:
            return fields.keys() >= {"id", "timestamp", "content"} and not is_a_row(fields)
        return "projectHash" in fields or "$set" in fields or "$rewindTo" in fields

    def read(self, kind: str, fields: Fields) -> None:
        about = self.builder.section.fields
        if kind in _KINDS:
            self._message(fields)
            return
        update = part(fields, "$set") or fields
        about.update({name: update[name] for name in ("sessionId", "kind") if name in update})
        about["title"] = update.get("summary") or about.get("title")
        for message in objects(update.get("messages")):
            self._message(message)

    def _message(self, message: Fields) -> None:
        builder, kind, time = self.builder, message.get("type"), message.get("timestamp")
        if builder.section.fields.get("kind") == "subagent":
            return
        # `content` also holds what hooks added, and the files that the person named.
        text = "\n".join(texts(message.get("displayContent") or message.get("content")))
        if kind == "gemini":
            builder.model = message.get("model")
        if text and self._is_new(message.get("id"), text):
            if kind == "user":
                builder.person([text], time)
            elif kind == "gemini":
                builder.assistant([text], time)
            elif text == "Request cancelled.":
                builder.stop("interrupt", time)
        for call in objects(message.get("toolCalls")):
            if self._is_new(message.get("id"), call.get("id")):
                builder.tool(call.get("name"), call.get("args"), time)
                builder.tool_result(call.get("status") == "error", time)

    def _is_new(self, message_id: object, piece: object) -> bool:
        before = len(self._seen)
        self._seen.add(hash((str(message_id), str(piece))))
        return len(self._seen) > before

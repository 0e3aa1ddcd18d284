"""Gemini CLI's chats: one object with `messages`, or JSON Lines under a header."""

import re
from pathlib import Path

from sentiment_engine.authorship.host_marks import is_scripted
from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.formats.base import Format, is_a_row, object_at, objects, texts
from sentiment_history.transcripts.projects import read_line

_KINDS = frozenset({"user", "gemini", "info", "warning", "error"})
# Older versions name the folder by a hash, which says nothing.
_PROJECT = re.compile(r"tmp[/\\](?![0-9a-f]{64})([^/\\]+)(?=[/\\]chats[/\\])")


class GeminiChat(Format):
    host = "gemini"

    def __init__(self, builder: EntryBuilder) -> None:
        super().__init__(builder)
        # A message is written again whenever it gains something.
        self._seen: set[int] = set()
        if folder := _PROJECT.search(builder.file.name):
            root = read_line(Path(builder.file.name[: folder.end()], ".project_root"))
            builder.project = root or folder[1]

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        if kind in _KINDS:
            return fields.keys() >= {"id", "timestamp", "content"} and not is_a_row(fields)
        return "projectHash" in fields or "$set" in fields or "$rewindTo" in fields

    def read(self, kind: str, fields: Fields) -> None:
        about = self.builder.message_list.fields
        if kind in _KINDS:
            self._message(fields)
            return
        update = object_at(fields, "$set") or fields
        about.update({name: update[name] for name in ("sessionId", "kind") if name in update})
        about["title"] = update.get("summary") or about.get("title")
        for message in objects(update.get("messages")):
            self._message(message)

    def _message(self, message: Fields) -> None:
        builder, kind, time = self.builder, message.get("type"), message.get("timestamp")
        if is_scripted(builder.message_list.fields):
            return
        # `content` also holds what hooks added, and the files that the person named.
        text = "\n".join(texts(message.get("displayContent") or message.get("content")))
        if kind == "gemini":
            builder.model = message.get("model")
        elif kind == "user" and not text:
            builder.note_wordless_turn()
        if text and self._is_new(message.get("id"), text):
            if kind == "user" and not _is_a_nudge(message):
                builder.add_user_turn([text], time)
            elif kind == "gemini":
                builder.add_reply([text], time)
            elif text == "Request cancelled.":
                builder.add_stop("interrupt", time)
            elif kind == "error":
                builder.note_api_error()
        for call in objects(message.get("toolCalls")):
            if self._is_new(message.get("id"), call.get("id")):
                builder.add_tool_call(call.get("name"), call.get("args"), time)
                builder.add_tool_result(call.get("status") == "error", time)

    def _is_new(self, message_id: object, piece: object) -> bool:
        before = len(self._seen)
        self._seen.add(hash((str(message_id), str(piece))))
        return len(self._seen) > before


def _is_a_nudge(message: Fields) -> bool:
    """When the CLI tells the model to go on, it repeats the last prompt as the text to display."""
    return "displayContent" in message and texts(message.get("content")) == ["Please continue."]

"""Cursor's agent transcripts. They hold no tool results, so no refusals and no failures."""

import re

from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.formats.shared import Format, objects, part, texts

_TIME = re.compile(r"<timestamp>([^<]{1,80})</timestamp>\s*")
_PROJECT = re.compile(r"projects[/\\]([^/\\]+)[/\\]agent-transcripts")


class CursorLines(Format):
    host = "cursor"

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        is_turn = "content" not in fields and "role" in fields and part(fields, "message")
        return bool(is_turn) or kind == "turn_ended"

    def read(self, kind: str, fields: Fields) -> None:
        builder, content = self.builder, part(fields, "message").get("content")
        if builder.project is None and (folder := _PROJECT.search(builder.file.name)):
            builder.project = folder[1]
        if kind == "turn_ended":
            if fields.get("status") == "aborted" or "User aborted" in str(fields.get("error")):
                builder.stop("interrupt", None)
        elif fields["role"] == "user":
            text = "\n".join(texts(content))
            stamp = _TIME.search(text)
            time = stamp[1] if stamp else fields.get("timestamp")
            builder.person([_TIME.sub("\n", text, count=1).strip()], time)
        elif fields["role"] == "assistant":
            builder.model = fields["message"].get("model")
            builder.assistant(texts(content), fields.get("timestamp"))
            for block in objects(content):
                if block.get("type") == "tool_use":
                    builder.tool(block.get("name"), block.get("input"), None)

"""Cursor's agent transcripts, as JSON Lines or plain text. They show no refusals or failures."""

import re
from collections.abc import Iterator
from typing import TextIO

from sentiment_history.transcripts.entries import Entry, Fields
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.file_state import FileState
from sentiment_history.transcripts.formats.base import Format, object_at, objects, text_turns, texts
from sentiment_history.transcripts.projects import folder_of_slug

TEXT_MARK = re.compile(
    rb"\A(?:\xef\xbb\xbf)?\s*+user:\s*?\n(?s:.*?)(?:<user_query>|^assistant:\s)", re.MULTILINE
)
"""Matches the start of a transcript in plain text."""

_SPEAKER = re.compile(r"(user|assistant|A):\s*$")
_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
# A call's arguments are indented below it. A result, or a thought, runs on to an empty line.
_STEP = re.compile(
    r"^\[(?:Tool call\] ?(?P<tool>.*)(?P<arguments>(?:\n[ \t].*)*+)"
    r"|(?:Tool result|Thinking)\].*(?:\n(?!\[Tool ).+)*+)",
    re.MULTILINE,
)
_ARGUMENT = re.compile(r"^[ \t]++(\w++): (.*)", re.MULTILINE)
_TIME = re.compile(r"<timestamp>([^<]{1,80})</timestamp>\s*")
_PROJECT = re.compile(r"projects[/\\]([^/\\]+)[/\\]agent-transcripts")


class CursorLines(Format):
    host = "cursor"

    def __init__(self, builder: EntryBuilder) -> None:
        super().__init__(builder)
        builder.project = _project(builder.file)

    @staticmethod
    def recognises(kind: str, fields: Fields) -> bool:
        is_turn = "content" not in fields and "role" in fields and object_at(fields, "message")
        return bool(is_turn) or kind == "turn_ended"

    def read(self, kind: str, fields: Fields) -> None:
        builder, content = self.builder, object_at(fields, "message").get("content")
        if kind == "turn_ended":
            if fields.get("status") == "aborted" or "User aborted" in str(fields.get("error")):
                builder.add_stop("interrupt", None)
            elif fields.get("status") == "error":
                builder.note_api_error()
        elif fields["role"] == "user":
            _add_query(builder, "\n".join(texts(content)), fields.get("timestamp"))
        elif fields["role"] == "assistant":
            builder.model = fields["message"].get("model")
            builder.add_reply(texts(content), fields.get("timestamp"))
            for block in objects(content):
                if block.get("type") == "tool_use":
                    builder.add_tool_call(block.get("name"), block.get("input"), None)


def read_cursor_text(file: FileState, stream: TextIO) -> Iterator[Entry]:
    builder = EntryBuilder(file)
    builder.message_list.host, builder.project = CursorLines.host, _project(file)
    file.is_recognised = True
    for speaker, text in text_turns(file, stream, _SPEAKER):
        if speaker and speaker[1] == "user":
            _add_query(builder, text, None)
        elif speaker:
            text = _THINKING.sub("", text)
            builder.add_reply([_STEP.sub("", text).strip()], None)
            for step in _STEP.finditer(text):
                if step["tool"]:
                    arguments = dict(_ARGUMENT.findall(step["arguments"]))
                    builder.add_tool_call(step["tool"].strip(), arguments, None)
        yield from file.take_entries()


def _add_query(builder: EntryBuilder, text: str, time: object) -> None:
    stamp = _TIME.search(text)
    builder.add_user_turn([_TIME.sub("\n", text, count=1).strip()], stamp[1] if stamp else time)


def _project(file: FileState) -> str | None:
    return folder_of_slug(slug[1]) if (slug := _PROJECT.search(file.name)) else None

"""SpecStory's Markdown. Rules of dashes occur inside turns too, so a speaker's line ends one."""

import re
from collections.abc import Iterator
from typing import TextIO

from sentiment_history.transcripts.entries import Entry
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.file_state import FileState
from sentiment_history.transcripts.formats.base import text_turns

MARK = re.compile(rb"<!--[^\n]{0,40}SpecStory|^_\*\*User\b[^\n]{0,80}\*\*_\s*$", re.MULTILINE)

_SPEAKER = re.compile(r"_\*\*(User|Assistant|Agent)\b(.{0,200})\*\*_\s*$")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:?\d\d)?")
_MODEL = re.compile(r"\((?:model )?(?!\d{4}-|mode )([^\s,()]+)")
_TITLE = re.compile(r"^##? (.*)", re.MULTILINE)
_PROJECT = re.compile(r"(.+)[/\\]\.specstory[/\\]")
_THINKING_OR_TOOL = re.compile(r"<(think|details|tool-use)\b.*?(?:</\1>|\Z)", re.DOTALL)


def read_specstory(file: FileState, stream: TextIO) -> Iterator[Entry]:
    builder = EntryBuilder(file)
    builder.message_list.host, file.is_recognised = "specstory", True
    builder.project = folder[1] if (folder := _PROJECT.match(file.name)) else None
    start = None
    for speaker, text in text_turns(file, stream, _SPEAKER):
        if speaker:
            _add_turn(builder, speaker, text, start)
            start = None
            yield from file.take_entries()
        elif titles := _TITLE.findall(text):
            start = time[0] if (time := _TIME.search(titles[-1])) else None
            builder.message_list.fields["title"] = titles[-1].replace(f"({start})", "").strip()


def _add_turn(builder: EntryBuilder, speaker: re.Match[str], text: str, start: str | None) -> None:
    name, details = speaker.groups()
    if "sidechain" in details:
        return
    text = text.strip().removesuffix("---").strip()
    time = stamp[0] if (stamp := _TIME.search(details)) else start
    if name == "User":
        builder.add_user_turn([text], time)
    else:
        builder.model = model[1] if (model := _MODEL.search(details)) else None
        builder.add_reply([_THINKING_OR_TOOL.sub("", text).strip()], time)

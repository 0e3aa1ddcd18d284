"""SpecStory's Markdown. Rules of dashes occur inside turns too, so a speaker's line ends one."""

import re
from collections.abc import Iterator

from sentiment_history.transcripts.entries import Entry
from sentiment_history.transcripts.entry_builder import EntryBuilder
from sentiment_history.transcripts.open_file import OpenFile
from sentiment_streams.limits import MAX_ENTRY_CHARACTERS

MARK = re.compile(rb"<!--[^\n]{0,40}SpecStory|^_\*\*User\b[^\n]{0,80}\*\*_\s*$", re.MULTILINE)

_SPEAKER = re.compile(r"_\*\*(User|Assistant|Agent)\b(.{0,200})\*\*_\s*$")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:?\d\d)?")
_MODEL = re.compile(r"\((?:model )?(?!\d{4}-|mode )([^\s,()]+)")
_PROJECT = re.compile(r"(.+)[/\\]\.specstory[/\\]")
_THINKING_OR_TOOL = re.compile(r"<(think|details|tool-use)\b.*?(?:</\1>|\Z)", re.DOTALL)


def read_specstory(file: OpenFile, lines: Iterator[str]) -> Iterator[Entry]:
    builder = EntryBuilder(file)
    builder.section.host, file.is_recognised = "specstory", True
    builder.project = folder[1] if (folder := _PROJECT.match(file.name)) else None
    speaker, start, first_line, characters = None, None, 0, 0
    turn: list[str] = []
    file.place = lambda: (first_line, "")
    for number, line in enumerate(lines, 1):
        if next_speaker := _SPEAKER.match(line):
            if speaker:
                _write(builder, speaker, turn, start)
                yield from file.take_entries()
                start = None
            speaker, turn, first_line, characters = next_speaker, [], number, 0
        elif speaker and characters < MAX_ENTRY_CHARACTERS:
            turn.append(line.rstrip("\r\n"))
            characters += len(line)
        elif not speaker and line.startswith(("# ", "## ")):
            start = time[0] if (time := _TIME.search(line)) else None
            title = line.lstrip("# ").replace(f"({start})", "")
            builder.section.fields["title"] = title.strip()
    if speaker:
        _write(builder, speaker, turn, start)
    yield from file.take_entries()


def _write(
    builder: EntryBuilder, speaker: re.Match[str], lines: list[str], start: str | None
) -> None:
    name, details = speaker.groups()
    if "sidechain" in details:
        return
    text = "\n".join(lines).strip().removesuffix("---").strip()
    time = stamp[0] if (stamp := _TIME.search(details)) else start
    if name == "User":
        builder.person([text], time)
    else:
        builder.model = model[1] if (model := _MODEL.search(details)) else None
        builder.assistant([_THINKING_OR_TOOL.sub("", text).strip()], time)

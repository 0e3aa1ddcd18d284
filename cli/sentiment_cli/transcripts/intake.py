"""Reads a path turn by turn, or conversation by conversation."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from sentiment_cli.transcripts.entries import Entry, Thread
from sentiment_cli.transcripts.json_values import JsonValues
from sentiment_cli.transcripts.mended_times import without_stray_times
from sentiment_cli.transcripts.problems import NotATranscript, TranscriptError
from sentiment_cli.transcripts.sources import find_sources
from sentiment_cli.transcripts.walk import Walk
from sentiment_engine import Message

ProgressListener = Callable[[int, int], None]
"""Hears how many bytes have been read, and of how many (0 when that is unknown)."""
ErrorListener = Callable[[TranscriptError], None]

_TURNS_PER_REPORT = 256


@dataclass(slots=True)
class Conversation:
    """One person's messages and the replies to them. A reset starts another, of the same id."""

    id: str
    messages: list[Message]
    labels: list[dict[str, Any] | None]
    """One for each message."""
    fields: dict[str, Any]
    """The conversation's other top-level fields."""
    session_id: str | None
    """The session that the file names, if it names one."""
    sender: str | None
    """Who the person is, when OpenClaw says that it is not the owner."""


def read_conversations(path: Path | str) -> Iterator[Conversation]:
    """Read a file, a folder, a ZIP or `-`, holding one list of messages in memory at a time."""
    return gather(read_entries(path))


def read_entries(
    path: Path | str,
    on_progress: ProgressListener | None = None,
    on_error: ErrorListener | None = None,
) -> Iterator[Entry]:
    """Stream the turns. In a folder or a ZIP, `on_error` hears of each broken or unrelated file,
    and the reading goes on."""
    with find_sources(Path(path)) as sources:
        done, total, recognised = 0, sum(source.size for source in sources), False
        stems = Counter(_stem(source.name) for source in sources)
        for source in sources:
            is_unique = stems[_stem(source.name)] == 1
            stem = None if is_unique else os.path.relpath(source.name, path)
            try:
                with source.open() as (file, position):
                    for count, turn in enumerate(read_stream(source.name, file, stem)):
                        if on_progress and not count % _TURNS_PER_REPORT:
                            on_progress(done + position(), total)
                        yield turn
            except TranscriptError as error:
                unrelated = isinstance(error, NotATranscript)
                if not (source.among_others and (on_error or unrelated)):
                    raise
                if on_error:
                    on_error(error)
                if unrelated:
                    continue
            finally:
                done += source.size
            recognised = True
        if not recognised:
            raise NotATranscript(str(path))


def read_stream(name: str, file: IO[bytes], stem: str | None = None) -> Iterator[Entry]:
    return without_stray_times(Walk(name, JsonValues(name, file), stem or _stem(name)))


def _stem(name: str) -> str:
    return Path(name.removesuffix(".gz")).stem


def by_section(turns: Iterable[Entry]) -> Iterator[Iterator[Entry]]:
    """Split turns where no conversation runs on, so that a caller can let earlier ones go."""
    return (section for _, section in groupby(turns, key=lambda turn: turn.thread.section))


def only(turns: Iterable[Entry], wanted: str | None) -> Iterator[Entry]:
    """The turns of the conversation with this id or title, or all of them for None."""
    if wanted is None:
        yield from turns
        return
    for section in by_section(turns):
        # The id may follow the messages, so it is only certain at the section's end.
        yield from (t for t in list(section) if wanted in (t.thread.id, t.thread.title))


def gather(turns: Iterable[Entry]) -> Iterator[Conversation]:
    for section in by_section(turns):
        runs: dict[Thread, list[list[Entry]]] = {}
        for turn in section:
            thread_runs = runs.setdefault(turn.thread, [[]])
            if turn.message:
                thread_runs[-1].append(turn)
            elif thread_runs[-1]:
                thread_runs.append([])
        for thread, thread_runs in runs.items():
            for run in thread_runs:
                yield Conversation(
                    thread.id,
                    [turn.message for turn in run if turn.message],
                    [turn.labels for turn in run],
                    thread.section.fields,
                    thread.session_id,
                    thread.sender,
                )

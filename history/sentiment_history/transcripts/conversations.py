"""Groups a stream of entries into conversations."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from sentiment_engine import Message
from sentiment_history.transcripts.entries import Entry, Fields, Thread
from sentiment_history.transcripts.reader import read_entries
from sentiment_history.transcripts.table_layout import DEFAULT_LAYOUT, TableLayout


@dataclass(slots=True)
class Conversation:
    """One person's messages and the replies to them. A reset starts another, of the same id."""

    thread: Thread
    entries: list[Entry]
    """Its messages and actions."""

    @property
    def id(self) -> str:
        return self.thread.id

    @property
    def fields(self) -> Fields:
        """Its other top-level fields."""
        return self.thread.fields

    @property
    def messages(self) -> list[Message]:
        return [entry.message for entry in self.entries if entry.message]


def read_conversations(
    path: Path | str, table: TableLayout = DEFAULT_LAYOUT
) -> Iterator[Conversation]:
    """Read a file, a folder, a ZIP or `-`, holding one list of messages in memory at a time."""
    return gather(read_entries(path, table=table))


def by_message_list(entries: Iterable[Entry]) -> Iterator[Iterator[Entry]]:
    """Split entries between lists. No conversation spans two, so a caller can free each list."""
    return (group for _, group in groupby(entries, key=lambda entry: entry.thread.message_list))


def only(entries: Iterable[Entry], wanted: str | None) -> Iterator[Entry]:
    """The entries of the conversation with this id or title, or all of them for None."""
    if wanted is None:
        yield from entries
        return
    for group in by_message_list(entries):
        # The id or the title may follow the messages, so it is only certain at the list's end.
        yield from (e for e in list(group) if wanted in (e.thread.id, e.thread.title))


def gather(entries: Iterable[Entry]) -> Iterator[Conversation]:
    for group in by_message_list(entries):
        runs: dict[Thread, list[list[Entry]]] = {}
        for entry in group:
            thread_runs = runs.setdefault(entry.thread, [[]])
            if entry.message or entry.action:
                thread_runs[-1].append(entry)
            elif entry.is_reset and thread_runs[-1]:
                thread_runs.append([])
        for thread, thread_runs in runs.items():
            yield from (Conversation(thread, run) for run in thread_runs)

"""Selects the turns that a report covers, each once, and counts what it leaves out."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import inf

from sentiment_history.report.chats import Chat
from sentiment_history.report.projects import is_in_project, name_projects
from sentiment_history.transcripts.projects import is_folder
from sentiment_streams.errors import UserError
from sentiment_streams.printable import plain

_KEY_BYTES = 6
_PROJECTS_SUGGESTED = 20


@dataclass(slots=True)
class Coverage:
    """What a report read, and what it left out."""

    since: int | None = None
    until: int | None = None
    """The last millisecond that is included."""
    searched_hosts: dict[str, int] = field(default_factory=dict)
    """When no path was given, how many files each host had."""
    files_before_since: int = 0
    conversations_before_since: int = 0
    conversations_after_until: int = 0
    conversations_without_times: int = 0
    conversations_of_other_projects: int = 0
    conversations_of_others: int = 0
    copied_turns: int = 0
    files_passed_over: int = 0
    files_broken: int = 0
    parts_damaged: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def is_narrowed(self) -> bool:
        """Whether the choice of dates or projects left anything out."""
        return bool(
            self.files_before_since
            or self.conversations_before_since
            or self.conversations_after_until
            or self.conversations_without_times
            or self.conversations_of_other_projects
        )

    def omissions(self) -> list[str]:
        """What was left out on purpose, in sentences."""
        counts = {
            "Older files, not opened": self.files_before_since,
            "Older conversations, left out": self.conversations_before_since,
            "Later conversations, left out": self.conversations_after_until,
            "Conversations with no times, left out": self.conversations_without_times,
            "Other projects' conversations, left out": self.conversations_of_other_projects,
            "Other people's conversations, left out": self.conversations_of_others,
            "Copies of turns, counted once": self.copied_turns,
        }
        return [f"{what}: {count:,}." for what, count in counts.items() if count]


def select(
    chats: Sequence[Chat],
    coverage: Coverage,
    projects: Sequence[str] = (),
    excluded_projects: Sequence[str] = (),
    read_unopened: Callable[[], Sequence[Chat]] = list,
) -> list[Chat]:
    """Newest first. `coverage` gives the dates, and gets the counts of what is left out.

    `read_unopened` gives the chats of the files that were skipped as too old. It is called only
    to tell a mistyped project from one that has no recent chat.
    """
    owners = [chat for chat in chats if chat.is_owners]
    coverage.conversations_of_others = len(chats) - len(owners)
    _give_keys(owners)
    name_projects(owners)
    if unknown := _unknown_names(owners, (*projects, *excluded_projects)):
        older = [chat for chat in read_unopened() if chat.is_owners]
        name_projects(older)
        _check_names([*owners, *older], unknown)

    distinct = _without_copies(owners, coverage)
    kept = [
        chat
        for chat in distinct
        if (not projects or any(is_in_project(chat, each) for each in projects))
        and not any(is_in_project(chat, each) for each in excluded_projects)
    ]
    coverage.conversations_of_other_projects = len(distinct) - len(kept)
    if coverage.since or coverage.until:
        kept = [chat for chat in kept if _trim_to_dates(chat, coverage)]
    return sorted(kept, key=lambda chat: chat.started or 0, reverse=True)


def _give_keys(chats: Iterable[Chat]) -> None:
    """Marks files hold these keys, so a chat's should not change between releases."""
    seen: Counter[str] = Counter()
    for chat in chats:
        # With neither an id nor a time, a chat could pass for the next to take its place in a file.
        identity = ascii((chat.id, chat.turns[0].timestamp or chat.opening_length))
        seen[identity] += 1
        unique = f"{identity}{seen[identity]}"
        chat.key = hashlib.blake2b(unique.encode(), digest_size=_KEY_BYTES).hexdigest()


def _unknown_names(chats: Sequence[Chat], projects: Iterable[str]) -> list[str]:
    """A folder that exists is no typing mistake, even if no chat was started in it."""
    names = (each for each in projects if not (each.startswith("/") and is_folder(each)))
    return [name for name in names if not any(is_in_project(chat, name) for chat in chats)]


def _check_names(chats: Sequence[Chat], projects: Iterable[str]) -> None:
    """A mistyped name would let in the very project that was to be left out."""
    if unknown := _unknown_names(chats, projects):
        known = Counter(chat.project for chat in chats if chat.project)
        names = ", ".join(each for each, _ in known.most_common(_PROJECTS_SUGGESTED))
        advice = f"The largest are: {names}." if names else "These transcripts name none."
        raise UserError(plain(f"No project is named {unknown[0]!r}. {advice}"))


def _without_copies(chats: Iterable[Chat], coverage: Coverage) -> list[Chat]:
    """A resumed or forked session opens with a copy of turns from one that ended earlier."""
    seen: set[tuple[int | None, str | None, str]] = set()
    kept = []
    for chat in sorted(chats, key=lambda each: each.turns[-1].timestamp or 0):
        if chat.host:  # In a support desk's table, ids can start again with each customer.
            turns = [(turn.timestamp, turn.message_id, turn.words.text) for turn in chat.turns]
            copied = next((at for at, turn in enumerate(turns) if turn not in seen), len(turns))
            seen.update(turn for turn in turns if turn[0])
            coverage.copied_turns += copied
            del chat.turns[:copied]
        if chat.turns:
            kept.append(chat)
    return kept


def _trim_to_dates(chat: Chat, coverage: Coverage) -> bool:
    """Returns whether any turn is left. One with no time goes with its neighbours."""
    since, until = coverage.since or 0, coverage.until or inf
    times = {at: turn.timestamp for at, turn in enumerate(chat.turns) if turn.timestamp}
    inside = [at for at, time in times.items() if since <= time <= until]
    if not inside:
        if not times:
            coverage.conversations_without_times += 1
        elif max(times.values()) < since:
            coverage.conversations_before_since += 1
        else:
            coverage.conversations_after_until += 1
        return False
    end = next((at for at in times if at > inside[-1]), len(chat.turns))
    if end < len(chat.turns):
        following = chat.turns[end]
        chat.last_reply = "" if following.follows_own_turn else following.words.said
    chat.turns = chat.turns[inside[0] : end]
    return True

"""Names projects, and tells which conversations belong to the one that a person means."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from sentiment_history.report.chats import Chat

_WORKTREE = re.compile(r"/\.(?:\w+/)?worktrees/.*")


def project_of(path: str) -> str:
    return _WORKTREE.sub("", path)


def resolve_project(given: str) -> str:
    """A path becomes that of its repository. Anything else is a project's name, and stays."""
    if not given.startswith((".", "/", "~")):
        return given
    folder = Path(given).expanduser().resolve()
    return project_of(str(folder))


def is_in_project(chat: Chat, project: str) -> bool:
    """`project` comes from `resolve_project`."""
    if not chat.folder:
        return False
    own, wanted = _parts(chat.folder), _parts(project)
    if not project.startswith("/"):
        return own[-len(wanted) :] == wanted
    # Someone who works in their home folder does not mean every project under it.
    return own == wanted if Path.home().is_relative_to(project) else own[: len(wanted)] == wanted


def name_projects(chats: Iterable[Chat]) -> None:
    """Name each project by as few of its last folders as tell it from the others."""
    parts_of = {chat: _parts(chat.folder) for chat in chats if chat.folder}
    ending_in: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
    for parts in set(parts_of.values()):
        for start in range(len(parts)):
            ending_in[parts[start:]].add(parts)
    for chat, parts in parts_of.items():
        endings = (parts[start:] for start in reversed(range(len(parts))))
        own = next((ending for ending in endings if len(ending_in[ending]) == 1), parts)
        chat.project = "/".join(own) or chat.folder


def _parts(folder: str) -> tuple[str, ...]:
    return tuple(project_of(folder.replace("\\", "/")).strip("/").split("/"))

"""Names projects, and tells which conversations belong to the one that a person means."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from sentiment_history.report.chats import Chat
from sentiment_history.transcripts import project_of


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
    if _is_bare_name(chat.folder):
        return own == wanted[-1:]
    # Someone who works in their home folder does not mean every project under it.
    return own == wanted if Path.home().is_relative_to(project) else own[: len(wanted)] == wanted


def name_projects(chats: Iterable[Chat]) -> None:
    """Name each project by as few of its last folders as tell it from the others."""
    folders = {chat: chat.folder for chat in chats if chat.folder}
    ending_in: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
    for parts in {_parts(folder) for folder in folders.values() if not _is_bare_name(folder)}:
        for start in range(len(parts)):
            ending_in[parts[start:]].add(parts)
    for chat, folder in folders.items():
        parts = _parts(folder)
        endings = (parts[start:] for start in reversed(range(len(parts))))
        own = next((ending for ending in endings if len(ending_in[ending]) == 1), parts)
        chat.project = "/".join(own) or folder


def _is_bare_name(folder: str) -> bool:
    """A deleted worktree, or a message's label, gives a repository's name and no path."""
    return "/" not in folder and "\\" not in folder


def _parts(folder: str) -> tuple[str, ...]:
    return tuple(folder.replace("\\", "/").strip("/").split("/"))

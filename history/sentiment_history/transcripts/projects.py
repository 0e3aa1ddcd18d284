"""Tells which project a session's folder belongs to. A project is a whole repository."""

import os
import re
from functools import lru_cache
from pathlib import Path

# Hosts delete their worktrees after use, so often only the path is left to go by. Under the home
# folder it shows the repository's name, and within a repository it shows its whole path.
_WORKTREES = tuple(
    re.compile(pattern)
    for pattern in (
        r"/\.codex/worktrees/[^/]+/([^/]+)",
        r"/\.(?:cursor/|claude-)worktrees/([^/]+)",
        r"-cursor-worktrees-([^/]+)-[^-/]+$",
        r"^(.*?[^/])/?\.(?:\w+/)?worktrees/",
    )
)
_GIT_LINK = re.compile(r"gitdir: (.+?)(?:/\.git)?/worktrees/[^/]+$")
_PUNCTUATION = re.compile(r"[^A-Za-z0-9]+")
_LONGEST_PATH = 1024


@lru_cache(maxsize=1024)
def project_of(folder: str) -> str:
    """The path of the repository that a folder or worktree belongs to, or failing that its name.

    Any other folder or name comes back as it is.
    """
    if len(folder) > _LONGEST_PATH:
        return folder
    path = folder.replace("\\", "/")
    by_path = (found[1] for pattern in _WORKTREES if (found := pattern.search(path)))
    return _linked_repository(Path(folder)) or next(by_path, "") or _root_of(Path(folder)) or folder


@lru_cache(maxsize=1024)
def folder_of_slug(slug: str) -> str:
    """The folder on this machine that Cursor names with dashes, or the slug if there is none."""
    return _folder_below(Path("/"), f"{slug}-") or slug


def is_folder(path: Path | str) -> bool:
    """Unlike `Path.is_dir`, this does not raise for a path that is too long or not ours to read."""
    return os.path.isdir(path)  # noqa: PTH112


def read_line(file: Path) -> str:
    """The first line of a small file that a host may have left, or an empty string."""
    try:
        if file.is_file():
            with file.open(encoding="utf-8") as lines:
                return lines.readline(_LONGEST_PATH).strip()
    except (OSError, ValueError):
        pass
    return ""


def _linked_repository(folder: Path) -> str | None:
    """A worktree has a `.git` file that points into its repository."""
    for parent in (folder, *folder.parents) if folder.is_absolute() else ():
        if link := _GIT_LINK.match(read_line(parent / ".git")):
            return str((parent / link[1]).resolve())
    return None


def _root_of(folder: Path) -> str | None:
    """A repository in the home folder holds someone's settings, and not all of their projects."""
    for parent in (folder, *folder.parents) if folder.is_absolute() else ():
        if Path.home().is_relative_to(parent):
            break
        if is_folder(parent / ".git"):
            return str(parent)
    return None


def _folder_below(parent: Path, rest: str) -> str | None:
    if not rest:
        return str(parent)
    try:
        children = sorted(parent.iterdir())
    except OSError:
        return None
    for child in children:
        name = f"{_PUNCTUATION.sub('-', child.name).strip('-')}-"
        if rest.startswith(name) and (found := _folder_below(child, rest.removeprefix(name))):
            return found
    return None

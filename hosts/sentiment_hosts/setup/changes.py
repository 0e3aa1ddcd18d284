"""Works out the steps from one receipt to the next, and takes all of them or none.

A file's new content is computed by undoing the old receipt's edits and then applying the new
plan's. So a second run finds nothing to do, and `--undo` is the same as applying an empty plan.
"""

import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Protocol

from sentiment_hosts.setup.documents import document_text, read_document
from sentiment_hosts.setup.edits import Document, Edit, WrongShape, lookup, merge_patch
from sentiment_hosts.setup.plan import Plan, Receipt
from sentiment_hosts.setup.system import (
    OWNER_ONLY,
    SetupError,
    file_mode,
    read_file,
    real_path,
    run_when_ready,
    write_file,
)

_BEGIN, _END = "<!-- sentiment:begin -->", "<!-- sentiment:end -->"
_PASSAGE = re.compile(rf"\n?{_BEGIN}.*?{_END}\r?\n?", re.DOTALL)

Show = Callable[[str], None]
"""Takes a line for the user to read."""


@dataclass(frozen=True)
class Step:
    summary: list[str]
    take: Callable[[], object]
    roll_back: Callable[[], object] = lambda: None


class ConfigKeeper(Protocol):
    """A host that reads and writes its configuration file in its own way."""

    def read_config(self, path: Path) -> Document: ...

    def patch_config(self, path: Path, patch: Document) -> None: ...


def take_all(steps: list[Step], plan: Plan, dry_run: bool, show: Show) -> None:
    with ExitStack() as on_failure:
        for step in steps:
            for number, line in enumerate(step.summary):
                show(("    " if number else "") + plan.masked(line))
            if not dry_run:
                step.take()
                on_failure.callback(step.roll_back)
        on_failure.pop_all()


def steps_between(old: Receipt, new: Receipt, openclaw: ConfigKeeper, show: Show) -> Iterator[Step]:
    """Also completes `new` with what the steps create and displace."""
    files = map(real_path, [*new.plan.files, *new.plan.passages, *new.plan.documents])
    paths = {path for file in files for path in (file, *file.parents)}
    new.created = sorted(path for path in paths if not _was_there(path, old))

    stops = [command for command in old.plan.undo_commands if command not in new.plan.undo_commands]
    for command in stops + new.plan.first_commands:
        restart = old.plan.commands if command in old.plan.undo_commands else []
        yield Step(
            [f"run {shlex.join(command)}"],
            partial(_run_if_possible, old.plan, [command], show),
            partial(_run_if_possible, old.plan, restart, show),
        )
    for path, written in old.plan.files.items():
        replacement = new.plan.files.get(path, old.displaced_files.get(path))
        if (found := read_file(path)) and found not in (written, replacement):
            yield from _backing_up(path, found)
    # A file is there before a configuration points to it, and stays until none does.
    for path, text in new.plan.files.items():
        theirs = old.displaced_files.get(path) if path in old.plan.files else read_file(path)
        if theirs is not None and theirs != text:
            new.displaced_files[path] = theirs
        yield from writing(path, text, private=True)
    for path in old.plan.passages | new.plan.passages:
        text = _with_passage(read_file(path) or "", new.plan.passages.get(path))
        yield from writing(path, text if text or _was_there(path, old) else None)
    if new.plan.commands:
        # A step of its own, so that it is also rolled back after a failure among the commands.
        yield Step([], lambda: None, partial(_roll_back_commands, old.plan, new.plan, show))
    for command in new.plan.commands:
        run = partial(run_when_ready, command, new.plan.busy_exit_codes)
        yield Step([f"run {shlex.join(command)}"], run)
    for path in old.plan.documents | new.plan.documents:
        yield from _editing(path, old, new.plan)
    for path in old.plan.openclaw | new.plan.openclaw:
        yield from _patching(path, old.plan, new.plan, openclaw)
    yield from _removals(old, new)


def writing(path: Path, text: str | None, *details: str, private: bool = False) -> Iterator[Step]:
    old_text, old_mode = read_file(path), file_mode(path)
    mode = OWNER_ONLY if private else old_mode
    if text == old_text and (text is None or mode == old_mode):
        return
    verb = "remove" if text is None else "create" if old_text is None else "change"
    closed = " (now owner-only)" if verb == "change" and mode != old_mode else ""
    yield Step(
        [f"{verb} {path}{closed}", *details],
        partial(write_file, path, text, mode),
        partial(write_file, path, old_text, old_mode),
    )


def _backing_up(path: Path, text: str) -> Iterator[Step]:
    """Copy the user's edits to a file of ours, which is about to be replaced or removed.

    It cannot simply stay: a Codex skill would lose the file beside it that hides it from the model.
    """
    backups = (Path(f"{path}.{number}.bak" if number > 1 else f"{path}.bak") for number in count(1))
    backup = next(each for each in backups if read_file(each) in (None, text))
    return writing(backup, text, f"This keeps your edits to {path.name}.", private=True)


def _with_passage(text: str, passage: str | None) -> str:
    before, *after = _PASSAGE.split(text)
    before += f"\n{_BEGIN}\n{passage}{_END}\n" if passage else ""
    rest = "".join(after)
    runs_together = rest and before and not before.endswith("\n")
    return before + ("\n" if runs_together else "") + rest


def _editing(path: Path, old: Receipt, plan: Plan) -> Iterator[Step]:
    before, edits = read_document(path), plan.documents.get(path, [])
    after, details = _edited(path, before, old.plan.documents.get(path, []), edits)
    text = read_file(path) if after == before else document_text(path, after)
    if not after and not _was_there(path, old) and "#" not in (text or ""):  # A comment is theirs.
        text = None
    private = plan.has_secret([edit.value for edit in edits])
    return writing(path, text, *details, private=private)


def _patching(path: Path, old: Plan, new: Plan, openclaw: ConfigKeeper) -> Iterator[Step]:
    before = openclaw.read_config(path)
    after, details = _edited(path, before, old.openclaw.get(path, []), new.openclaw.get(path, []))
    if path in new.openclaw and file_mode(path) != OWNER_ONLY:
        yield Step([f"make {path} owner-only"], partial(path.chmod, OWNER_ONLY))
    if after != before:
        if re.search(r"(^|\s)/[/*]", read_file(path) or ""):
            details.append(f"(OpenClaw drops comments, and keeps the old {path.name}.bak)")
        yield Step(
            [f"change {path}", *details],
            partial(openclaw.patch_config, path, merge_patch(before, after)),
            partial(openclaw.patch_config, path, merge_patch(after, before)),
        )


def _edited(
    path: Path, before: Document, old: list[Edit], new: list[Edit]
) -> tuple[Document, list[str]]:
    """The document after the move, and a line for each edit. Completes `new`."""
    after = deepcopy(before)
    for edit in reversed(old):
        edit.undo(after)
    try:
        new[:] = [edit.make(after) for edit in new]
    except WrongShape as error:
        raise SetupError(f"{path}: {error}. Nothing was changed.") from None
    earlier = {edit.keys: edit for edit in old}
    for edit in new:
        if additions := edit.additions_in(before, earlier.get(edit.keys)):
            lookup(after, *edit.keys[:-1])[edit.keys[-1]] = edit.value | additions
    kept = {edit.keys for edit in new}
    taken_out = [f"take out {'.'.join(edit.keys)}" for edit in old if edit.keys not in kept]
    return after, [*taken_out, *map(str, new)]


def _removals(old: Receipt, new: Receipt) -> Iterator[Step]:
    for path in old.plan.files:
        if path not in new.plan.files:
            yield from writing(path, old.displaced_files.get(path))
    for folder in old.plan.undo_folders:
        if folder not in new.plan.undo_folders and folder.exists():
            yield Step([f"remove {folder}"], partial(shutil.rmtree, folder))
    for path in sorted(_created(old), reverse=True):
        if path not in new.created and path.is_dir() and not path.is_symlink():
            yield Step([], partial(_remove_if_empty, path))


def _was_there(path: Path, old: Receipt) -> bool:
    """Whether a file is the user's, and so stays even if it is empty."""
    return path.exists() and real_path(path) not in _created(old)


def _created(receipt: Receipt) -> set[Path]:
    """Where each is now. One that has become a link is not followed, as the user made that."""
    return {real_path(path.parent) / path.name for path in receipt.created}


def _roll_back_commands(old: Plan, new: Plan, show: Show) -> None:
    commands = [each for each in new.undo_commands if each not in old.undo_commands]
    _run_if_possible(new, commands, show)
    for folder in set(new.undo_folders) - set(old.undo_folders):
        shutil.rmtree(folder, ignore_errors=True)


def _run_if_possible(plan: Plan, commands: list[list[str]], show: Show) -> None:
    for command in commands:
        try:
            run_when_ready(command, plan.busy_exit_codes if command in plan.commands else [])
        except SetupError as error:
            show(f"    Going on, although {error.message}")


def _remove_if_empty(folder: Path) -> None:
    if not any(folder.iterdir()):
        folder.rmdir()

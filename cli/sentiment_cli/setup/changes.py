"""Works out the steps from one receipt to another plan, and takes all of them or none.

Each file is first imagined with the old receipt undone, and then with the new plan made. So a
second run finds nothing to do, and undoing is moving to an empty plan.
"""

import json
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import click

from sentiment_cli.setup.edits import Document, Edit, WrongShape, merge_patch
from sentiment_cli.setup.plan import Receipt, receipt_text
from sentiment_cli.setup.system import (
    OWNER_ONLY,
    SetupError,
    file_mode,
    read_file,
    run,
    write_file,
)
from sentiment_cli.terminal import plain

_BEGIN, _END = "<!-- sentiment:begin -->", "<!-- sentiment:end -->"
_PASSAGE = re.compile(rf"\n?{_BEGIN}.*?{_END}\r?\n?", re.DOTALL)


@dataclass(frozen=True)
class Step:
    summary: list[str]
    take: Callable[[], object]
    take_back: Callable[[], object] = lambda: None


class ConfigKeeper(Protocol):
    """A host that reads and writes its configuration file in its own way."""

    def read_config(self, path: Path) -> Document: ...

    def patch_config(self, path: Path, patch: Document) -> None: ...


def take_all(steps: list[Step], show: Callable[[Step], None]) -> None:
    with ExitStack() as on_failure:
        for step in steps:
            show(step)
            step.take()
            on_failure.callback(step.take_back)
        on_failure.pop_all()


def read_document(path: Path) -> Document:
    try:
        document = json.loads((read_file(path) or "").strip() or "{}")
    except json.JSONDecodeError as error:
        raise SetupError(
            f"{path}, line {error.lineno}: {error.msg}. Only plain JSON, with no comments, "
            "can be changed without loss. Nothing was changed."
        ) from None
    if not isinstance(document, dict):
        raise SetupError(f"{path} should hold a JSON object. Nothing was changed.")
    return document


class Change:
    """The move from the `old` receipt to the `new` one, which it completes on the way."""

    def __init__(self, old: Receipt, new: Receipt, openclaw: ConfigKeeper) -> None:
        self._openclaw = openclaw
        self._old = old
        self._new = new

    def steps(self, receipt_path: Path, *, keep_receipt: bool) -> list[Step]:
        old, new = self._old.plan, self._new.plan
        self._note_what_is_created()
        # A file is there before a configuration points to it, and stays until none does.
        stops = [command for command in old.undo_commands if command not in new.undo_commands]
        stops += new.first_commands
        steps = [Step([_running(command)], partial(_run_if_possible, command)) for command in stops]
        steps += self._writes_of_files()
        steps += self._writes_of_passages()
        steps += self._commands()
        steps += self._writes_of_documents()
        steps += self._patches_of_openclaw()
        steps += self._removals()
        receipt = receipt_text(self._new) if keep_receipt else None
        return [*steps, *self._write(receipt_path, receipt, private=True)]

    def _note_what_is_created(self) -> None:
        plan = self._new.plan
        files = [*plan.files, *plan.passages, *plan.documents]
        paths = {path for file in files for path in (file, *file.parents)}
        self._new.created = sorted(p for p in paths if p in self._old.created or not p.exists())

    def _writes_of_files(self) -> Iterator[Step]:
        for path, text in self._new.plan.files.items():
            was_ours = path in self._old.plan.files
            theirs = self._old.displaced_files.get(path) if was_ours else read_file(path)
            if theirs not in (None, text):
                self._new.displaced_files[path] = str(theirs)
            yield from self._write(path, text, private=True)

    def _writes_of_passages(self) -> Iterator[Step]:
        passages = self._new.plan.passages
        for path in self._old.plan.passages | passages:
            text = read_file(path) or ""
            passage = f"\n{_BEGIN}\n{passages[path]}{_END}\n" if path in passages else ""
            before, *after = _PASSAGE.split(text)
            rest = "".join(after)
            runs_together = rest and before and not (before + passage).endswith("\n")
            text = before + passage + ("\n" if runs_together else "") + rest
            yield from self._write(path, None if self._is_spent(path, text) else text)

    def _commands(self) -> Iterator[Step]:
        old, new = self._old.plan, self._new.plan

        def take_back() -> None:
            for command in new.undo_commands:
                if command not in old.undo_commands:
                    _run_if_possible(command)
            for folder in set(new.undo_folders) - set(old.undo_folders):
                shutil.rmtree(folder, ignore_errors=True)

        # A step of its own, so that it also follows a failure among the commands.
        if new.commands:
            yield Step([], lambda: None, take_back)
        for command in new.commands:
            yield Step([_running(command)], partial(run, command))

    def _writes_of_documents(self) -> Iterator[Step]:
        old, new = self._old.plan.documents, self._new.plan.documents
        for path in old | new:
            before = read_document(path)
            after, details = _edited(path, before, old, new)
            text: str | None = json.dumps(after, indent=2, ensure_ascii=False) + "\n"
            if self._is_spent(path, after):
                text = None
            elif after == before:
                text = read_file(path)
            private = self._new.plan.has_secret([edit.value for edit in new.get(path, [])])
            yield from self._write(path, text, details, private=private)

    def _patches_of_openclaw(self) -> Iterator[Step]:
        old, new = self._old.plan.openclaw, self._new.plan.openclaw
        for path in old | new:
            before = self._openclaw.read_config(path)
            after, details = _edited(path, before, old, new)
            if path in new and file_mode(path) != OWNER_ONLY:
                yield Step([f"make {path} owner-only"], partial(path.chmod, OWNER_ONLY))
            if after != before:
                if re.search(r"(^|\s)/[/*]", read_file(path) or ""):
                    details.append(f"(OpenClaw drops comments, and keeps the old {path.name}.bak)")
                yield Step(
                    [f"change {path}", *details],
                    partial(self._openclaw.patch_config, path, merge_patch(before, after)),
                    partial(self._openclaw.patch_config, path, merge_patch(after, before)),
                )

    def _removals(self) -> Iterator[Step]:
        old, new = self._old.plan, self._new.plan
        for path in old.files:
            if path not in new.files:
                yield from self._write(path, self._old.displaced_files.get(path))
        for folder in old.undo_folders:
            if folder not in new.undo_folders and folder.exists():
                yield Step([f"remove {folder}"], partial(shutil.rmtree, folder))
        for path in reversed(self._old.created):
            if path not in self._new.created and path.is_dir():
                yield Step([], partial(_remove_if_empty, path))

    def _is_spent(self, path: Path, content: object) -> bool:
        """Whether a file holds nothing, and is there only because of us."""
        return not content and (path in self._old.created or not path.exists())

    def _write(
        self, path: Path, text: str | None, details: list[str] | None = None, private: bool = False
    ) -> Iterator[Step]:
        old_text, old_mode = read_file(path), file_mode(path)
        mode = OWNER_ONLY if private else old_mode
        if text == old_text and (text is None or mode == old_mode):
            return
        verb = "remove" if text is None else "create" if old_text is None else "change"
        closed = " (now owner-only)" if verb == "change" and mode != old_mode else ""
        yield Step(
            [f"{verb} {path}{closed}", *(details or [])],
            partial(write_file, path, text, mode),
            partial(write_file, path, old_text, old_mode),
        )


def _edited(
    path: Path, before: Document, old: dict[Path, list[Edit]], new: dict[Path, list[Edit]]
) -> tuple[Document, list[str]]:
    """The document after the move, and a line for each edit that differs. Completes `new`."""
    after = deepcopy(before)
    for edit in reversed(old.get(path, [])):
        edit.undo(after)
    wanted = new.get(path, [])
    try:
        wanted[:] = [edit.make(after) for edit in wanted]
    except WrongShape as error:
        raise SetupError(f"{path}: {error}. Nothing was changed.") from None
    kept = {edit.keys for edit in wanted}
    earlier = {str(edit) for edit in old.get(path, [])}
    taken_out = [f"take out {'.'.join(e.keys)}" for e in old.get(path, []) if e.keys not in kept]
    put_in = [str(edit) for edit in wanted if str(edit) not in earlier or not edit.is_in(before)]
    return after, taken_out + put_in


def _running(command: list[str]) -> str:
    return f"run {shlex.join(command)}"


def _run_if_possible(command: list[str]) -> None:
    try:
        run(command)
    except SetupError as error:
        click.echo(f"    Going on, although {plain(error.message)}")


def _remove_if_empty(folder: Path) -> None:
    if not any(folder.iterdir()):
        folder.rmdir()

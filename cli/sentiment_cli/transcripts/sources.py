"""The files that a path stands for: itself, standard input, a folder's or a ZIP's."""

import gzip
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, cast

from sentiment_cli.transcripts.problems import TranscriptError

STANDARD_INPUT = "-"

_SUFFIXES = tuple(
    f".{kind}{packed}" for kind in ("json", "jsonl", "ndjson") for packed in ("", ".gz")
)
_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile)


@dataclass(slots=True)
class Source:
    name: str
    size: int
    """In bytes, or 0 when unknown."""
    open_raw: Callable[[], AbstractContextManager[IO[bytes]]]
    among_others: bool = False
    """Whether it was found in a folder or a ZIP, so that it need not be a transcript."""

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], Callable[[], int]]]:
        """Yield the unpacked bytes, and a way to ask how much of `size` has been read."""
        with _explained(self.name), self.open_raw() as raw:
            file = gzip.GzipFile(fileobj=raw) if self.name.lower().endswith(".gz") else raw
            yield cast("IO[bytes]", file), raw.tell if self.size else lambda: 0


def name_of(path: Path | str) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


@contextmanager
def find_sources(path: Path) -> Iterator[list[Source]]:
    with ExitStack() as archives:
        with _explained(str(path)):
            if str(path) == STANDARD_INPUT:
                sources = [Source(name_of(path), 0, lambda: nullcontext(sys.stdin.buffer))]
            elif path.is_dir():
                sources = [_file(path / name, True) for name in _transcripts(_files_under(path))]
            elif path.suffix.lower() == ".zip":
                sources = _members(archives.enter_context(zipfile.ZipFile(path)))
            else:
                sources = [_file(path, False)]
        yield sources


def _file(path: Path, among_others: bool) -> Source:
    return Source(str(path), path.stat().st_size, lambda: path.open("rb"), among_others)


def _files_under(folder: Path) -> list[str]:
    return [os.path.relpath(path, folder) for path in folder.rglob("*") if path.is_file()]


def _members(archive: zipfile.ZipFile) -> list[Source]:
    def source(name: str) -> Source:
        size = archive.getinfo(name).file_size
        return Source(
            f"{archive.filename}/{name}", size, partial(_open_member, archive, name), True
        )

    return [source(name) for name in _transcripts(archive.namelist())]


def _open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except RuntimeError:  # That is how zipfile reports a password or an unknown compression.
        raise OSError("it is encrypted or packed in an unknown way; unzip it first") from None


def _transcripts(names: list[str]) -> list[str]:
    paths = {PurePath(name): name for name in names if name.lower().endswith(_SUFFIXES)}
    return [
        name
        for path, name in sorted(paths.items())
        if "subagents" not in path.parts
        and not path.name.startswith(".")
        # An OpenClaw bundle holds the same messages twice.
        and not (path.name == "events.jsonl" and path.with_name("session-branch.json") in paths)
    ]


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        # gzip's own text would quote the file's first bytes.
        cause = "not a sound gzip file" if isinstance(error, gzip.BadGzipFile) else cause
        raise TranscriptError(name, f"cannot be read: {cause}") from None

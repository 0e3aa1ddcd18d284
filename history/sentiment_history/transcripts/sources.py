"""Lists and opens the files behind a path: a file, standard input, a folder or a ZIP."""

import gzip
import re
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

from sentiment_history.transcripts.openclaw_store import STORE_NAME
from sentiment_history.transcripts.problems import TranscriptError

STANDARD_INPUT = "-"

# OpenClaw renames a session that is reset or deleted. Its other suffixes mark copies.
_SUFFIX = re.compile(
    r"\.(?:json|jsonl(?:\.(?:reset|deleted)\.\d[\w.:-]*?)?|ndjson|csv|tsv|md|txt)(?:\.gz|\.zst)?$",
    re.IGNORECASE,
)
_COPY = re.compile(r"^\.|\.bak\b|\.checkpoint\.|\.trajectory\.jsonl")
# The chats in an export of ChatGPT or Claude.ai, also after it was unzipped and zipped again.
_is_exported_chats = re.compile(r"(?:[^/]+/)?conversations(?:-\d+)?\.json").fullmatch
_CHECKSUM_BLOCK_BYTES = 1024 * 1024
_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile)
# zipfile raises these for a damaged index, a password or a feature that it lacks.
_BAD_ZIP = (zipfile.BadZipFile, RuntimeError, ValueError, OverflowError)
# zipfile unpacks bzip2 and LZMA with no limit on memory.
_SAFE_COMPRESSION = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@dataclass(slots=True)
class Source:
    name: str
    size: int
    """In bytes, or 0 when unknown."""
    open_raw: Callable[[], AbstractContextManager[IO[bytes]]] | None
    """None for a file that is passed over unopened."""
    among_others: bool = False
    """Whether it was found in a folder or a ZIP, so that it need not be a transcript."""
    short_name: str = ""
    """Its path within that folder or ZIP."""
    is_on_disk: bool = False
    """Whether it is opened by its path, so that another process can open it too."""
    stem: str = ""
    """Names the conversations in it that have no id of their own."""

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], Callable[[], int]]]:
        """Yield the unpacked bytes, and a way to ask how much of `size` has been read."""
        assert self.open_raw
        with _read_errors(self.name), self.open_raw() as raw, _unpacked(self.name, raw) as file:
            yield file, raw.tell if self.size else lambda: 0


def name_of(path: Path | str) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def stem_of(name: str) -> str:
    name = PurePath(name).name
    return (
        _SUFFIX.sub("", name) if _SUFFIX.search(name) else PurePath(name.removesuffix(".gz")).stem
    )


def _may_be_a_transcript(path: PurePath) -> bool:
    is_known = path.name == STORE_NAME or _SUFFIX.search(path.name)
    return bool(is_known) and "subagents" not in path.parts and not _COPY.search(path.name)


@contextmanager
def find_sources(paths: list[Path]) -> Iterator[list[Source]]:
    with ExitStack() as archives:
        sources = []
        for path in paths:
            with _read_errors(str(path)):
                if str(path) == STANDARD_INPUT:
                    sources.append(Source(name_of(path), 0, lambda: nullcontext(sys.stdin.buffer)))
                elif path.is_dir():
                    sources += _files_under(path)
                elif path.suffix.lower() == ".zip":
                    sources += _archive(path, archives, among_others=len(paths) > 1)
                else:
                    sources.append(_named_file(path, among_others=len(paths) > 1))
        _give_stems(sources)
        yield sources


def _give_stems(sources: list[Source]) -> None:
    """Give each source its file's stem, or its path if two files share a stem."""
    counts = Counter(stem_of(source.name) for source in sources if source.open_raw)
    for source in sources:
        stem = stem_of(source.name)
        source.stem = stem if counts[stem] == 1 else source.short_name or source.name


def _named_file(path: Path, among_others: bool) -> Source:
    size, opener = path.stat().st_size, partial(_open_file, path)
    return Source(str(path), size, opener, among_others, is_on_disk=path.is_file())


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _files_under(folder: Path) -> Iterator[Source]:
    names = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    sifted = dict(sift_names(names))
    unzipped = [folder / name for name in names if sifted[name] and _is_exported_chats(name.name)]
    seen: set[tuple[int, int]] = set()
    for name, is_wanted in sifted.items():
        path = folder / name
        members = _exported_chats_in(path) if _may_be_an_export(name) else []
        for member in members:
            # A download often lies beside a second download, or beside what was unzipped from it.
            content = member.file_size, member.CRC
            if content not in seen and not any(_is_copy_of(member, each) for each in unzipped):
                seen.add(content)
                yield _zipped_file(path, name, member)
        if not members:
            size = path.stat().st_size if is_wanted else 0
            opener = partial(_open_file, path) if is_wanted else None
            yield Source(str(path), size, opener, True, str(name), is_on_disk=True)


def _may_be_an_export(name: PurePath) -> bool:
    return name.suffix.lower() == ".zip" and not _COPY.search(name.name)


def _exported_chats_in(path: Path) -> list[zipfile.ZipInfo]:
    """Only the index is read, because a folder may hold large ZIPs of anything."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [each for each in archive.infolist() if _is_exported_chats(each.filename)]
    except (*_BAD_ZIP, OSError):
        return []
    return sorted(members, key=lambda member: member.filename)


def _is_copy_of(member: zipfile.ZipInfo, path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        if path.stat().st_size == member.file_size:
            checksum = 0
            while block := file.read(_CHECKSUM_BLOCK_BYTES):
                checksum = zlib.crc32(block, checksum)
            return checksum == member.CRC
    return False


def _zipped_file(path: Path, name: PurePath, member: zipfile.ZipInfo) -> Source:
    opener, inner = partial(_open_zipped_file, path, member), member.filename
    return Source(
        f"{path}/{inner}", member.file_size, opener, True, f"{name}/{inner}", is_on_disk=True
    )


@contextmanager
def _open_zipped_file(path: Path, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, _open_member(archive, member) as file:
        yield file


def _archive(path: Path, archives: ExitStack, among_others: bool) -> Iterable[Source]:
    try:
        return _members(archives.enter_context(zipfile.ZipFile(path)))
    except _BAD_ZIP:
        refuse = partial(_refuse, "it is damaged, or not a zip file")
        return [Source(str(path), 0, refuse, among_others)]


def _refuse(cause: str) -> IO[bytes]:
    raise OSError(cause)


def _members(archive: zipfile.ZipFile) -> Iterator[Source]:
    members = {
        PurePath(each.filename): each
        for each in archive.infolist()
        if each.filename[-1:] not in "/"
    }
    for name, is_wanted in sift_names(members):
        member = members[name]
        opener = partial(_open_member, archive, member) if is_wanted else None
        # A database has to be a file of its own, and so has an archive within this one.
        if name.name == STORE_NAME or name.suffix.lower() == ".zip":
            opener = partial(_refuse, "it is inside a ZIP; unzip that first")
        yield Source(f"{archive.filename}/{name}", member.file_size, opener, True, str(name))


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type in _SAFE_COMPRESSION:
        with suppress(*_BAD_ZIP):
            return archive.open(member)
    raise OSError("it is damaged, encrypted or packed in an unusual way; unzip it first")


def sift_names(names: Iterable[PurePath]) -> Iterator[tuple[PurePath, bool]]:
    """Each name in order, and whether its file is worth opening."""
    names = set(names)
    for name in sorted(names):
        yield name, _may_be_a_transcript(name) and names.isdisjoint(_better_copies(name))


def _better_copies(name: PurePath) -> list[PurePath]:
    """The files that hold the same messages in OpenClaw's bundle, or in Cursor's newer format."""
    if name.name == "events.jsonl":
        return [name.with_name("session-branch.json")]
    if name.suffix == ".txt":
        newer = name.with_suffix(".jsonl")
        return [newer, name.parent / name.stem / newer.name]
    return []


@contextmanager
def _unpacked(name: str, raw: IO[bytes]) -> Iterator[Any]:
    if name.lower().endswith(".gz"):
        yield gzip.GzipFile(fileobj=raw)
    elif name.lower().endswith(".zst"):
        import zstandard

        try:
            yield zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)
        except zstandard.ZstdError:
            raise OSError("not a sound Zstandard file") from None
    else:
        yield raw


@contextmanager
def _read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        # gzip's own text would quote the file's first bytes.
        cause = "not a sound gzip file" if isinstance(error, gzip.BadGzipFile) else cause
        raise TranscriptError(name, f"cannot be read: {cause}") from None

"""The log of patterns as a file. With no broker nothing is replayed, so it needs no history."""

import fcntl
import os
from pathlib import Path

from sentiment_streams.errors import Refused
from sentiment_streams.private_files import make_private_folder, private_draft, read_lines
from sentiment_streams.records import decode_json, parse
from sentiment_streams.sessions.patterns import PatternChange


def update_patterns_file(path: Path, *new_entries: bytes) -> list[bytes]:
    """Add any entries, erase those that were replaced or removed, and return what is left."""
    stored = read_lines(path)
    is_read_only = not os.access(path.parent, os.W_OK)
    if not new_entries and (is_read_only or _in_force(stored) == stored):
        return stored
    make_private_folder(path.parent)
    # A stdio server may share the folder with the service.
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        entries = _in_force([*read_lines(path), *new_entries])
        with private_draft(path, b"".join(entry + b"\n" for entry in entries)) as draft:
            draft.replace(path)
    return entries


def _in_force(entries: list[bytes]) -> list[bytes]:
    kept: dict[str | bytes, bytes] = {}
    for entry in entries:
        try:
            change = parse(PatternChange, decode_json(entry))
        except Refused:
            kept[entry] = entry  # A later release may be able to read it.
            continue
        kept.pop(change.name, None)
        if change.pattern:
            kept[change.name] = entry
    return list(kept.values())

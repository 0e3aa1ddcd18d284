"""Remembers a chat's scheduled prompts, so that none is ever sent as the person's.

The host lists its jobs only at the end of a turn. A file holds their checksums until the next
prompt, which may come after a restart of the service, or in a new process that resumed the chat.
"""

# ruff: noqa: PTH103, PTH107, PTH120, PTH123

import os
import time
from contextlib import suppress

from mcp_sentiment.hooks.jobs import checksum, checksums_of

_VERSION = "v1"
_KEPT_SECONDS = 30 * 24 * 3600


def save_jobs(receipt_path: str, session_id: str, jobs: object) -> None:
    if not isinstance(jobs, list):
        return
    path = _path(receipt_path, session_id)
    with suppress(OSError):  # The reply still counts.
        if jobs:
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            with open(path, "w", encoding="ascii") as file:
                file.write(" ".join(checksums_of(jobs)))
        for entry in list(os.scandir(os.path.dirname(path))):
            is_abandoned = entry.stat().st_mtime < time.time() - _KEPT_SECONDS
            if is_abandoned or (entry.path == path and not jobs):
                os.remove(entry)


def is_scheduled(receipt_path: str, session_id: str, prompt: str) -> bool:
    try:
        with open(_path(receipt_path, session_id), encoding="ascii") as file:
            return checksum(prompt) in file.read().split()
    except OSError:
        return False


def _path(receipt_path: str, session_id: str) -> str:
    data_dir = os.path.dirname(os.path.dirname(receipt_path))
    return f"{data_dir}/schedules-{_VERSION}/{checksum(session_id)}"

"""Names a full disk, on which Kafka cannot even write down why it stopped."""

import os
from contextlib import suppress
from pathlib import Path

_LEAST_FREE_BYTES = 16 * 2**20
"""A failed write may leave a little free, and a stopped broker gives some back."""
_LEAST_FREE_FILES = 20
_IN_THE_LOG = (b"No space left on device", b"Disk quota exceeded")


def why_it_failed(folder: Path, log_file: Path) -> str:
    """A sentence for the end of an error: the full disk if that is it, or else where to look."""
    with suppress(OSError):
        if _is_full(folder) or any(sign in log_file.read_bytes() for sign in _IN_THE_LOG):
            return f"The disk that holds {folder} is full. Make room there, and start again."
    return f"The broker's log is {log_file}"


def _is_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    is_out_of_files = disk.f_files > 0 and disk.f_favail < _LEAST_FREE_FILES
    return disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES or is_out_of_files

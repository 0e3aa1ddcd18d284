"""Raises the limit on open files, and keeps long-lived streams from using them all."""

import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sentiment_streams.errors import Unavailable
from sentiment_streams.limits import MAX_STREAMS

_WANTED_FILES = 10_240  # The most that macOS gives.
# Event streams and subscriptions may have a quarter of the files each.
_FILES_PER_STREAM = 4


def raise_file_limit() -> None:
    """By default, launchd allows a service only 256 open files, and systemd 1,024."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED_FILES if hard == resource.RLIM_INFINITY else min(hard, _WANTED_FILES)
    if file_limit() < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def file_limit() -> int:
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _WANTED_FILES if soft == resource.RLIM_INFINITY else soft


class StreamLimit:
    def __init__(self) -> None:
        self._taken = 0

    @contextmanager
    def take(self) -> Iterator[None]:
        most = min(MAX_STREAMS, file_limit() // _FILES_PER_STREAM)
        if self._taken >= most:
            remedy = "" if most == MAX_STREAMS else " A higher limit on open files allows more."
            raise Unavailable(f"The limit of {most:,} open streams is reached.{remedy}")
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1

"""Shares many large files among worker processes. The result is that of reading them in turn."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from sentiment_history.transcripts.entries import Entry
from sentiment_history.transcripts.problems import NotATranscript, ProblemListener, TranscriptError
from sentiment_history.transcripts.reader import ProgressListener, read_entries, read_sources
from sentiment_history.transcripts.sources import Source, find_sources, name_of
from sentiment_history.transcripts.table_layout import TableLayout

WORTH_WORKERS_BYTES = 20_000_000
_MOST_WORKERS = 4
_FILES_AT_A_TIME = 4

T = TypeVar("T")
Digest = Callable[[Iterator[Entry]], list[T]]
"""Reduces the entries of whole files to results, which must be picklable."""

_task: tuple[Digest[Any], TableLayout]
"""Set in each worker."""


def digest_files(
    paths: Sequence[Path],
    digest: Digest[T],
    on_progress: ProgressListener | None,
    on_problem: ProblemListener,
    table: TableLayout,
) -> list[T]:
    with find_sources(list(paths)) as sources:
        pool = _workers_for(sources, digest, table)
    if pool is None:
        return digest(read_entries(paths, on_progress, on_problem, table))

    results: list[T] = []
    done, total, passed_over = 0, sum(source.size for source in sources), 0
    try:
        outcomes = pool.map(_digest_one, sources, chunksize=_FILES_AT_A_TIME)
        for source, (found, problems) in zip(sources, outcomes, strict=True):
            results += found
            for problem in problems:
                passed_over += isinstance(problem, NotATranscript)
                on_problem(problem)
            done += source.size
            if on_progress:
                on_progress(done, total)
    finally:
        pool.shutdown(cancel_futures=True)
    if passed_over == len(sources) and len(paths) == 1:
        raise NotATranscript(name_of(paths[0]))
    return results


def _workers_for(
    sources: list[Source], digest: Digest[Any], table: TableLayout
) -> ProcessPoolExecutor | None:
    # A forked worker has the engine ready. Only on Linux is it safe to fork.
    if sys.platform != "linux" or not all(source.is_on_disk for source in sources):
        return None
    workers = min(_MOST_WORKERS, len(os.sched_getaffinity(0)), len(sources) // _FILES_AT_A_TIME)
    if workers < 2 or sum(source.size for source in sources) < WORTH_WORKERS_BYTES:
        return None
    try:
        return ProcessPoolExecutor(
            workers, multiprocessing.get_context("fork"), _start_worker, (digest, table)
        )
    except (OSError, NotImplementedError):  # Some sandboxes allow no semaphores.
        return None


def _start_worker(digest: Digest[Any], table: TableLayout) -> None:
    global _task
    _task = digest, table
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl+C, and ends the pool.


def _digest_one(source: Source) -> tuple[list[Any], list[TranscriptError]]:
    digest, table = _task
    problems: list[TranscriptError] = []
    return digest(read_sources([source], None, problems.append, table)), problems

"""Shows that the suite needs each guard: `python -m tests.faults.remove_guards [NAME...]`.

Each guard in turn is edited out of a temporary copy of the package, and its test must then fail.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import sentiment_streams

PACKAGE = Path(sentiment_streams.__file__).parent
ROOT = Path(__file__).parents[2]


class Guard(NamedTuple):
    file: str
    code: str
    without: str
    test: str


GUARDS = {
    "skip-seen-offsets": Guard(
        "sessions/step.py",
        "row is not None and row.has_seen(origin)",
        "False",
        "a_replay_changes_nothing",
    ),
    "skip-repeated-ids": Guard(
        "sessions/step.py",
        "if message_id := record.id:",
        "if message_id := None:",
        "a_bridge_answers_only_once",
    ),
    "offsets-may-start-again": Guard(
        "sessions/row.py", " and origin.arrival <= last[1]", "", "a_recreated_topic and messages"
    ),
    "reset-before-birth": Guard(
        "sessions/step.py", " or row.came_after(origin)", "", "resets_of_unknown"
    ),
    "forward-to-home": Guard(
        "worker/processor.py",
        "self._table.home_of(session_id)",
        "fetched.partition",
        "a_replay_changes_nothing",
    ),
    "forward-with-origin": Guard(
        "worker/processor.py", "wire.forwarding_headers(origin)", "()", "a_replay_changes_nothing"
    ),
    "latest-row-wins": Guard(
        "worker/table.py", "elif theirs.is_later_than(ours):", "else:", "a_former_owners_old_row"
    ),
    "rewrite-spoilt-rows": Guard(
        "worker/table.py", "partition.spoilt.add(session_id)", "pass", "a_former_owners_old_row"
    ),
    "hand-over-moved-rows": Guard(
        "worker/table.py", "partition.moved[session_id] = theirs", "pass", "partitions_are_added"
    ),
    "events-before-rows": Guard(
        "worker/writer.py",
        "{**earlier.rows, **later.effects}",
        "{**later.rows, **earlier.effects}",
        "cannot_write and strategy",
    ),
    "rows-before-offsets": Guard(
        "worker/writer.py",
        "update(earlier.progress)",
        "update(later.progress)",
        "cannot_write and windows",
    ),
    "committed-records-only": Guard(
        "worker/faust_seam.py", '"read_committed"', '"read_uncommitted"', "an_aborted_record"
    ),
    "own-seek": Guard(
        "worker/faust_seam.py", "def perform_seek", "def unused", "an_offset_from_before"
    ),
    "own-commit": Guard(
        "worker/faust_seam.py", "def force_commit", "def unused", "a_worker_commits"
    ),
    "new-epoch-on-resume": Guard(
        "worker/faust_seam.py",
        "self.transport.feed.resume()",
        "self.transport.feed._flowing.set()",
        "faust_empties_its_queues",
    ),
    "recovery-reaches-the-end": Guard(
        "worker/feed.py", "owned[number].note_extent(*extent)", "pass", "faust_ends_recovery_early"
    ),
    "distrust-old-offsets": Guard(
        "worker/progress.py", "if later is not None:", "if False:", "an_offset_from_before"
    ),
    "rebuild-lost-changelog": Guard(
        "worker/progress.py", "if end < done", "if 0 > end < done", "a_recreated_topic and windows"
    ),
    "timer-waits-for-backlog": Guard(
        "worker/polls.py", "0 if behind else seen_at_ms", "self._clock.now_ms()", "the_timer_waits"
    ),
    "brokers-clock": Guard(
        "worker/polls.py",
        "self._clock.now_ms()",
        '__import__("time").time_ns() // 10**6',
        "a_worker_whose_clock_jumps",
    ),
    "patterns-as-of-arrival": Guard(
        "worker/processor.py", "engine_at(origin.arrival)", "engine_at()", "patterns_of_its_arrival"
    ),
    "bound-unpacked-bytes": Guard(
        "kafka/consumer.py", " and size < _MOST_UNPACKED_BYTES", "", "a_backlog_that_unpacks"
    ),
    "bridge-catches-up-first": Guard(
        "replica/kafka_runtime.py",
        "if self._replica.is_behind else",
        "if False else",
        "a_bridge_answers_only_once",
    ),
}


def failure_without(guard):
    """How the guard's test fails, or `None` if it passes."""
    with tempfile.TemporaryDirectory() as folder:
        path = shutil.copytree(PACKAGE, Path(folder) / PACKAGE.name) / guard.file
        if guard.code not in path.read_text():
            sys.exit(f"{guard.file} has changed, and no longer holds: {guard.code}")
        path.write_text(path.read_text().replace(guard.code, guard.without))
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "--tb=line",
            "tests/faults",
            "-k",
            guard.test,
        ]
        run = subprocess.run(
            command,
            cwd=ROOT,
            env=os.environ | {"PYTHONPATH": folder, "COLUMNS": "180"},
            capture_output=True,
            text=True,
        )
    failure = re.search(r"^FAILED \S+::(.*)", run.stdout, re.MULTILINE)
    return failure and failure[1]


def main(names):
    unnoticed = 0
    for name in names or GUARDS:
        failure = failure_without(GUARDS[name])
        unnoticed += not failure
        print(f"{name:<26} {failure or 'NOT NOTICED'}", flush=True)
    sys.exit(bool(unnoticed))


if __name__ == "__main__":
    main(sys.argv[1:])

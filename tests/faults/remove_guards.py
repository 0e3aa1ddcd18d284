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
        "step.py", "row is not None and row.has_seen(origin)", "False", "a_replay_changes_nothing"
    ),
    "skip-repeated-ids": Guard(
        "step.py", "id_digest and id_digest in ids", "False", "a_bridge_answers_only_once"
    ),
    "offsets-may-start-again": Guard(
        "row.py", " and origin.arrival <= last[1]", "", "a_recreated_topic and messages"
    ),
    "forward-to-home": Guard(
        "kafka/processor.py",
        "wire.home_partition(key, self._partition_count)",
        "number",
        "a_replay_changes_nothing",
    ),
    "forward-with-origin": Guard(
        "kafka/processor.py", "(wire.origin_header(origin),)", "()", "a_replay_changes_nothing"
    ),
    "latest-row-wins": Guard(
        "table.py", "ours is None or stamp[:2] > ours[:2]", "True", "a_former_owners_old_row"
    ),
    "rewrite-spoilt-rows": Guard(
        "kafka/processor.py", "if partition.spoilt:", "if False:", "a_former_owners_old_row"
    ),
    "events-before-rows": Guard(
        "kafka/writer.py",
        "{**earlier.rows, **later.effects}",
        "{**later.rows, **earlier.effects}",
        "cannot_write and strategy",
    ),
    "rows-before-offsets": Guard(
        "kafka/writer.py",
        "update(earlier.progress)",
        "update(later.progress)",
        "cannot_write and windows",
    ),
    "committed-records-only": Guard(
        "kafka/group.py", '"read_committed"', '"read_uncommitted"', "an_aborted_record"
    ),
    "distrust-old-offsets": Guard(
        "kafka/group.py", "if later is not None:", "if False:", "an_offset_from_before"
    ),
    "rebuild-lost-changelog": Guard(
        "kafka/group.py", "if end < done", "if 0 > end < done", "a_recreated_topic and windows"
    ),
    "timer-waits-for-backlog": Guard(
        "kafka/processor.py", "watermarks.get(number, 0)", "now_ms()", "the_timer_waits"
    ),
    "patterns-as-of-arrival": Guard(
        "kafka/processor.py", "engine_at(origin.arrival)", "engine_at()", "patterns_of_its_arrival"
    ),
    "bridge-catches-up-first": Guard(
        "kafka/runtime.py", "if self._replica.is_behind:", "if False:", "a_bridge_answers_only_once"
    ),
}


def failure_without(guard):
    """How the guard's test fails, or `None` if it passes."""
    with tempfile.TemporaryDirectory() as folder:
        path = shutil.copytree(PACKAGE, Path(folder) / PACKAGE.name) / guard.file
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

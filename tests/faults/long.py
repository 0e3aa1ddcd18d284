"""The long form of the fault suite: `python -m tests.faults.long [--round N]`."""

import argparse
import os
import tempfile
import time
from collections import Counter

from tests.faults.trial import FAULTS, QUICK_RESTART, SHORT_LOGINS, Trial
from tests.support.kafka import start_cluster

# Every round has each kind of fault once. These are added, more of those that cost little time.
AGAIN = Counter(
    kill_worker=4,
    stop_worker=4,
    add_worker=2,
    freeze_worker=1,
    kill_bridge=1,
    jump_clock=7,
    send_bad_header=7,
    flood_with_large_records=2,
    add_partitions=5,
    add_partitions_under_backlog=1,
)
ROUND = [*FAULTS, *AGAIN.elements()]
BROKERS = [1] * 9 + [3]


def run_round(seed, brokers, faults):
    with (
        tempfile.TemporaryDirectory() as folder,
        start_cluster(folder, brokers, QUICK_RESTART | SHORT_LOGINS) as kafka,
    ):
        trial = Trial(kafka, seed)
        expected, actual = trial.run(faults)
    sessions = actual.sessions.values()
    return Counter(
        {
            "faults": len(faults),
            "sessions": len(sessions),
            "records": sum(session.records for session in sessions),
            "strategy changes": sum(len(session.changes) for session in sessions),
            "late records": expected.late_records,
            "dead letters": actual.dead_letters,
            "verdicts": actual.verdicts,
            "bridge answers": trial.answers,
            "events sent again": actual.repeated_events,
            "outdated rows seen": actual.outdated_rows,
        }
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--round", type=int, choices=range(len(BROKERS)), help="run only this one")
    options, total = parser.parse_args(), Counter()
    # Brokers start several times a round, so they do without Java's optimising compiler.
    os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"
    for number, brokers in enumerate(BROKERS):
        if options.round in (None, number):
            started = time.monotonic()
            figures = run_round(options.seed + number, brokers, ROUND)
            seconds = time.monotonic() - started
            print(
                f"Round {number}, {brokers} brokers, {seconds:.0f} s: {dict(figures)}", flush=True
            )
            total.update(figures)
    print(f"No differences. In all: {dict(total)}")


if __name__ == "__main__":
    main()

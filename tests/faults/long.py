"""The long form of the fault suite: `python -m tests.faults.long [--seed N]`."""

import argparse
import tempfile
import time
from collections import Counter

from tests.faults.trial import FAULTS, FAULTS_UNDER_LOAD, Trial
from tests.support.kafka import start_cluster

# Faults that keep the load running come twice as often as those that change a topic.
ONE_BROKER = [*FAULTS, *FAULTS_UNDER_LOAD]
THREE_BROKERS = [*FAULTS_UNDER_LOAD, *FAULTS_UNDER_LOAD[:4], "kill_broker", "kill_broker"]
ROUNDS = [*[(1, ONE_BROKER)] * 8, (3, THREE_BROKERS)]


def run_round(seed, brokers, faults):
    with tempfile.TemporaryDirectory() as folder, start_cluster(folder, brokers) as kafka:
        trial = Trial(kafka, seed)
        _, actual = trial.run(faults)
    sessions = actual.sessions.values()
    return Counter(
        {
            "faults": len(faults),
            "sessions": len(sessions),
            "records": sum(session.records for session in sessions),
            "strategy changes": sum(len(session.changes) for session in sessions),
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
    parser.add_argument("--round", type=int, choices=range(len(ROUNDS)), help="run only this one")
    options, total = parser.parse_args(), Counter()
    for number, (brokers, faults) in enumerate(ROUNDS):
        if options.round in (None, number):
            started = time.monotonic()
            figures = run_round(options.seed + number, brokers, faults)
            seconds = time.monotonic() - started
            print(
                f"Round {number}, {brokers} brokers, {seconds:.0f} s: {dict(figures)}", flush=True
            )
            total.update(figures)
    print(f"No differences. In all: {dict(total)}")


if __name__ == "__main__":
    main()

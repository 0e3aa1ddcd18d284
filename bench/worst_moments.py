"""Counts how many of the report's 20 worst moments are setbacks, by a file's own labels.

    python -m bench.worst_moments FILE...

Each file holds conversations whose user messages have a `setback` label of 0 or 1. A moment counts
if its peak, the turn that ranks it, is labelled 1. One whose peak has no label is passed over. Only
the figure is printed, so that a held-out file stays unseen.
"""

import argparse
from pathlib import Path

from sentiment_engine import Engine
from sentiment_history.report.moments import worst_moments
from sentiment_history.report.recording import record_chats
from sentiment_history.transcripts import read_entries

TOP = 20


def labelled_entries(file: Path):
    """A report lets a label hold until the next one, so an unlabelled turn is marked as such."""
    for entry in read_entries(file):
        if entry.message and entry.message.role == "user":
            entry.labels = {"setback": (entry.labels or {}).get("setback", "unknown")}
        yield entry


def figure(file: Path) -> str:
    chats = record_chats(labelled_entries(file), Engine(), label="setback")
    labels = [moment.peak.label for moment in worst_moments(chats)]
    top = [label for label in labels if label in ("0", "1")][:TOP]
    return f"{top.count('1')} of the top {len(top)} moments are setbacks"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    for file in parser.parse_args().files:
        print(f"{file.name}: {figure(file)}")

"""Measures alerts. It prints only figures, so that a held-out file stays unseen.

    python -m bench.alerts FILE...
    python -m bench.alerts --requests FILE --near-misses FILE

The first form takes conversations whose user messages have `setback` or `frustration` labels of 0
or 1. The second takes two text files with one message on each line: requests for a human, and
messages that only resemble one.

The labels bear out `angry` if its turn is labelled frustrated, and `stuck` if at least two of the
last three turns are labelled setbacks. In a file without setback labels, frustration labels stand
in for them. No label speaks of `wants_human`, so that counts as borne out by either label on its
turn. An alert whose turns have no labels is not judged.
"""

import argparse
from collections import Counter
from pathlib import Path

from sentiment_engine import Engine, Message
from sentiment_history.scoring import Scorer, play
from sentiment_history.transcripts import read_entries
from sentiment_streams.sessions.alerts import BUILT_IN_REASONS, STUCK_FROM, check_alerts

OPENING = (
    Message("user", "Hello, I have a question about my account."),
    Message("assistant", "Of course. What would you like to know?"),
)


class LabelledScorer(Scorer):
    def __init__(self, thread, engine):
        super().__init__(thread, engine)
        self.labels = {}
        """By the number of the turn."""

    def add(self, entry):
        if scored := super().add(entry):
            self.labels[self.turns] = entry.labels or {}
        return scored

    def is_borne_out(self, alert):
        """None if the labels do not say."""
        if alert.reason == "stuck":
            turns = (self.labels.get(alert.turn - back, {}) for back in range(STUCK_FROM))
            marks, needed = [turn.get("setback", turn.get("frustration")) for turn in turns], 2
        else:
            names = ["frustration"] if alert.reason == "angry" else ["frustration", "setback"]
            marks, needed = [self.labels[alert.turn].get(name) for name in names], 1
        known = [int(mark) for mark in marks if mark is not None]
        return sum(known) >= needed if len(known) >= needed else None


def conversation_figures(file: Path, engine: Engine):
    conversations, alerted, verdicts = 0, 0, Counter()
    for chat in play(read_entries(file), engine, LabelledScorer):
        conversations += 1
        alerted += bool(chat.alerts)
        verdicts.update((alert.reason, chat.is_borne_out(alert)) for alert in chat.alerts)
    yield f"{file.name}: {conversations:,} conversations, of which {alerted:,} raise an alert"
    for reason in BUILT_IN_REASONS:
        right, wrong, unjudged = (verdicts[reason, each] for each in (True, False, None))
        total = right + wrong + unjudged
        yield (
            f"  {reason:<11} {total:>5} alerts, {100 * total / conversations:5.1f} for each 100 "
            f"conversations; the labels bear out {right} of the {right + wrong} that they judge"
        )


def line_figures(file: Path, engine: Engine):
    """Each line is said in a conversation of its own, after a calm opening."""
    lines = [line for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]
    raised = []
    for line in lines:
        window = engine.window()
        for message in OPENING:
            window.note(message)
        raised.append(check_alerts(None, window, window.push(Message("user", line)))[1])
    asked = sum("wants_human" in reasons for reasons in raised)
    return f"{asked} of {len(lines)} raise wants_human, and {sum(map(bool, raised))} any alert"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--requests", type=Path, metavar="FILE")
    parser.add_argument("--near-misses", type=Path, metavar="FILE")
    arguments, engine = parser.parse_args(), Engine()
    if not (arguments.files or arguments.requests or arguments.near_misses):
        parser.error("give labelled conversations, or --requests and --near-misses")
    for file in arguments.files:
        print(*conversation_figures(file, engine), sep="\n")
    for name, file in (("requests", arguments.requests), ("near misses", arguments.near_misses)):
        if file:
            print(f"{name}: {line_figures(file, engine)}")

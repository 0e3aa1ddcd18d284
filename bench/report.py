"""Times `sentiment report` on Claude Code sessions that it makes up, and the opening of the page.

    python -m bench.report [--megabytes N] [--sessions N]

The first set is mostly tool output, as real sessions are, and is timed beside a process that only
parses each line with `json`. The second is many sessions that are mostly talk. No two messages are
alike. The page is opened in the `chromium` on PATH.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

from bench.cli import SENTIMENT, run
from tests.history.report import browsers
from tests.history.report.sample import PARTS, TASKS
from tests.history.report.sessions import Session

PARSE_ONLY = """
import json, pathlib, sys
for file in pathlib.Path(sys.argv[1]).iterdir():
    for line in file.open(encoding="utf-8"):
        json.loads(line)
"""
COMPLAINTS = ("No, that's wrong. Never touch", "ugh, still broken:", "I already told you to keep")
LETTERS = "etaoinshrdlucmfwyp"
chance = random.Random(1)
NAMES = ["".join(chance.choices(LETTERS, k=chance.randint(4, 9))) for _ in range(5000)]
SOURCE = "".join(f'{at:>6}\t    {name} = load("{name}.txt")\n' for at, name in enumerate(NAMES))


def request() -> str:
    opening = chance.choice(COMPLAINTS if chance.random() < 0.1 else TASKS)
    detail = f" It should keep the {chance.choice(NAMES)} as it is when we have more of them."
    subject = f"{chance.choice(PARTS)} in {chance.choice(NAMES)}"
    return f"{opening} {subject}.{detail * chance.randint(0, 3)}"


def output(mean_bytes: int) -> str:
    start = chance.randrange(len(SOURCE) // 2)
    return SOURCE[start : start + round(chance.expovariate(1 / mean_bytes))]


def write_session(folder: Path, number: int, calls_a_turn: int, output_bytes: int) -> int:
    """Returns the file's size."""
    session = Session(f"s{number}", number / 10, f"/code/p{number % 40}", f"model-{number % 3}")
    for _ in range(chance.randint(2, 22)):
        session.says(request())
        for _ in range(chance.randint(0, 2 * calls_a_turn)):
            session.runs(f"cat src/{chance.choice(NAMES)}.py", output(output_bytes))
        if chance.random() < 0.05:
            session.is_refused("git push", request())
        session.answers(" ".join(request() for _ in range(4)))
    return session.save(folder).stat().st_size


def heavy_sessions(folder: Path, megabytes: int) -> None:
    sessions = written = 0
    while written < megabytes * 1e6:
        written += write_session(folder / "heavy", sessions, calls_a_turn=8, output_bytes=6000)
        sessions += 1
    print(f"{written / 1e6:.0f} MB in {sessions} sessions, best of 3")
    commands = {
        "json": (sys.executable, "-c", PARSE_ONLY, folder / "heavy"),
        "report": (SENTIMENT, "report", folder / "heavy", "--output", folder / "heavy.html"),
        "digest": (SENTIMENT, "report", folder / "heavy", "--digest"),
    }
    costs = {name: min(run(*command) for _ in range(3)) for name, command in commands.items()}
    for name, cost in costs.items():
        print(f"  {name:<8}{cost}")
    parsing, report = costs["json"], costs["report"]
    wall, cpu = report.wall_s / parsing.wall_s, report.cpu_s / parsing.cpu_s
    print(f"  The report takes {wall:.1f} times as long as json, and {cpu:.1f} times its CPU")


def many_sessions(folder: Path, sessions: int) -> None:
    for number in range(sessions):
        write_session(folder / "many", number, calls_a_turn=1, output_bytes=300)
    page = folder / "many.html"
    print(f"{sessions} sessions of 12 turns on average")
    print(f"  report  {run(SENTIMENT, 'report', folder / 'many', '--output', page)}")
    print(f"  digest  {run(SENTIMENT, 'report', folder / 'many', '--digest')}")
    with browsers.start("chromium", folder) as driver:
        start = time.perf_counter()
        tab = browsers.Page(driver, page)
        tab.find(".moment")
        opened = time.perf_counter()
        tab.search("invoice")
        tab.find("#active")
        print(
            f"  the page, {page.stat().st_size / 1e6:.0f} MB, opens in {opened - start:.2f} s; "
            f"its first search takes {time.perf_counter() - opened:.2f} s"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--sessions", type=int, default=3000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.megabytes:
            heavy_sessions(Path(scratch), arguments.megabytes)
        if arguments.sessions:
            many_sessions(Path(scratch), arguments.sessions)

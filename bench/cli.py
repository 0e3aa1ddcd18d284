"""Times the `sentiment` command as whole processes, and `analyze` beside a plain VADER loop.

    python -m bench.cli [--messages N] [--only PART] [--baseline SENTIMENT] [CONVERSATIONS...]

The long inputs repeat the given conversations (by default, fixtures/) up to N messages, each with
a number added so that no two are alike. The VADER loop decodes the same file and scores the same
messages. The transcript is 200 MB in Claude Code's format: the same messages, with three tool calls
before each reply and this Python's source as their output. --baseline names another release's
command, to time on the same files. Memory is the peak resident size, never below this script's own.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from sentiment_engine import Message
from sentiment_history.transcripts import read_conversations

FIXTURES = Path(__file__).parent.parent / "fixtures"
SENTIMENT = str(Path(sys.executable).with_name("sentiment"))
START_UP_RUNS = 15
SHORT_CHARACTERS = 120
TRANSCRIPT_BYTES = 200_000_000
TOOL_OUTPUT_CHARACTERS = 4000
JSON_LOOP = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
VADER_LOOP = """
import json, sys
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
score = SentimentIntensityAnalyzer().polarity_scores
for line in open(sys.argv[1], encoding="utf-8"):
    score(json.loads(line)["content"])
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:7.2f} s  {self.cpu_s:7.2f} s CPU  {self.peak_mb:5.0f} MB"


def run(*command: str | Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Failed: {command}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def start_up() -> None:
    print(f"Whole processes, median of {START_UP_RUNS}")
    fixture = FIXTURES / "frustrated-debug.json"
    for name, words in {
        "--help": ["--help"],
        "analyze of a fixture": ["analyze", str(fixture)],
        "analyze --json of a fixture": ["analyze", "--json", str(fixture)],
    }.items():
        costs = [run(SENTIMENT, *words) for _ in range(START_UP_RUNS)]
        print(f"  {name:<38}{Cost(*map(statistics.median, zip(*costs, strict=True)))}")


def lines(messages: list[Message], count: int) -> Iterator[str]:
    for number, message in enumerate(islice(cycle(messages), count)):
        content, timestamp = f"{message.content} {number}", 1_700_000_000_000 + number * 20_000
        yield json.dumps({"role": message.role, "content": content, "timestamp": timestamp})


def long_input(
    title: str, messages: list[Message], count: int, folder: Path, baseline: Path | None
) -> None:
    whole, tenth, array = folder / "whole.jsonl", folder / "tenth.jsonl", folder / "array.json"
    for path, length in ((whole, count), (tenth, count // 10)):
        with path.open("w") as file:
            file.writelines(f"{line}\n" for line in lines(messages, length))
    with array.open("w") as file:
        file.writelines(
            f"{',' if n else '['}{line}" for n, line in enumerate(lines(messages, count))
        )
        file.write("]")

    print(f"{count:,} {title} ({whole.stat().st_size / 1e6:.0f} MB)")
    vader = run(sys.executable, "-c", VADER_LOOP, whole)
    print(f"  {'VADER loop':<38}{vader}")
    for name, words in {
        "analyze": [str(whole)],
        "analyze --json": ["--json", str(whole)],
        "analyze --json, as one JSON array": ["--json", str(array)],
    }.items():
        cost = run(SENTIMENT, "analyze", *words)
        print(f"  {name:<38}{cost}  {vader.cpu_s / cost.cpu_s:.2f} times VADER's speed")
    print(f"  {'analyze, a tenth of them':<38}{run(SENTIMENT, 'analyze', tenth)}")
    if baseline:
        print(f"  {'analyze --json, baseline':<38}{run(baseline, 'analyze', '--json', whole)}")


def transcript_lines(messages: list[Message]) -> Iterator[dict[str, object]]:
    source = Path(argparse.__file__).read_text()
    for number, message in enumerate(cycle(messages)):
        about = {"timestamp": 1_700_000_000_000 + number * 20_000, "cwd": "/src/shop"}
        for step in range(3 if message.role == "assistant" else 0):
            start = (number * 3 + step) * 997 % (len(source) - TOOL_OUTPUT_CHARACTERS)
            output = source[start : start + TOOL_OUTPUT_CHARACTERS]
            call = {"type": "tool_use", "name": "Bash", "input": {"command": f"make {number}"}}
            result = {"content": [{"type": "tool_result", "content": output}]}
            yield {"type": "assistant", "message": {"content": [call]}, **about}
            yield {"type": "user", "message": result, "toolUseResult": {"stdout": output}, **about}
        yield {"type": message.role, "message": {"content": f"{message.content} {number}"}, **about}


def transcript(messages: list[Message], folder: Path, baseline: Path | None) -> None:
    path, size = folder / "transcript.jsonl", 0
    with path.open("w") as file:
        for line in transcript_lines(messages):
            if (size := size + file.write(f"{json.dumps(line)}\n")) > TRANSCRIPT_BYTES:
                break
    print(f"A transcript of {size / 1e6:.0f} MB, mostly tool output")
    print(f"  {'json.loads of each line':<38}{run(sys.executable, '-c', JSON_LOOP, path)}")
    print(f"  {'analyze --json':<38}{run(SENTIMENT, 'analyze', '--json', path)}")
    if baseline:
        print(f"  {'analyze --json, baseline':<38}{run(baseline, 'analyze', '--json', path)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("conversations", nargs="*", type=Path, default=[FIXTURES])
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--only", choices=["start-up", "chats", "short", "transcript"])
    parser.add_argument("--baseline", type=Path)
    options = parser.parse_args()
    chats = [
        message
        for path in options.conversations
        for conversation in read_conversations(path)
        for message in conversation.messages
    ]
    short = [
        each for each in chats if each.role == "user" and len(each.content) <= SHORT_CHARACTERS
    ]
    with tempfile.TemporaryDirectory() as name:
        # The developer's own settings and extractors stay out of the figures.
        os.environ["XDG_CONFIG_HOME"] = name
        if options.only in (None, "start-up"):
            start_up()
        if options.only in (None, "chats"):
            long_input(
                "messages of both roles", chats, options.messages, Path(name), options.baseline
            )
        if options.only in (None, "short"):
            title = f"messages of the person, of {SHORT_CHARACTERS} characters or fewer"
            long_input(title, short, options.messages, Path(name), options.baseline)
        if options.only in (None, "transcript"):
            transcript(chats, Path(name), options.baseline)


if __name__ == "__main__":
    main()

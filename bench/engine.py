"""Times a push beside one VADER call, and the slowest messages we can think of.

python -m bench.engine [--cpu] CHATS.jsonl.gz...

Each turn is pushed once, so the process has never met it. `--cpu` counts processor time, which is
steadier on a busy machine.
"""

import argparse
import time
from collections.abc import Callable
from statistics import mean, quantiles
from typing import NamedTuple

import msgspec
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from sentiment_engine import Engine, Message
from sentiment_history.transcripts import read_conversations
from sentiment_streams.limits import MAX_CONTENT_BYTES

START = 1_767_225_600_000
SHORT = 120
FLOODS = {
    "emoji": "😡🎉",
    "backticks": "`",
    "fences": "```\nx\n",
    "log lines": "2026-01-01 10:00:00 ERROR worker failed again\n",
    "one letter": "a",
    "cue words": "why did you still not you still ",
    "gaps": "you should how you are again still ",
    "masks": "garbage collector is not bad ",
    "quotes": "'a \"b “c ",
    "tags": "<task-notification <a [",
    "marks": "?!.:;)",
    "new lines": "a\n",
    "spaces": " ",
    "Chinese": "为什么还是不行",
    "Russian": "опять неее работает ",
    "ligatures": "ﷺ",
}

Clock = Callable[[], int]


class Timing(NamedTuple):
    characters: int
    push_ns: int
    vader_ns: int


def elapsed_ns(clock: Clock, job: Callable[..., object], argument: object) -> int:
    start = clock()
    job(argument)
    return clock() - start


def time_conversation(
    clock: Clock, engine: Engine, vader: SentimentIntensityAnalyzer, texts: list[str]
) -> tuple[list[Timing], int]:
    """The timing of each turn, and how long the window then takes to store and restore."""
    window = engine.window()
    messages = [Message("user", text, START + 60_000 * turn) for turn, text in enumerate(texts)]
    pushes = [elapsed_ns(clock, window.push, message) for message in messages]
    peers = [elapsed_ns(clock, vader.polarity_scores, text) for text in texts]
    start = clock()
    engine.window(msgspec.json.decode(msgspec.json.encode(window.snapshot())))
    round_trip_ns = clock() - start
    return [*map(Timing, map(len, texts), pushes, peers)], round_trip_ns


def compare(name: str, timings: list[Timing]) -> None:
    push = mean(timing.push_ns for timing in timings) / 1000
    peer = mean(timing.vader_ns for timing in timings) / 1000
    print(
        f"{name} ({len(timings)}): push {push:.1f} µs, VADER {peer:.1f} µs; "
        f"VADER / push = {peer / push:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("paths", nargs="*", default=["fixtures"])
    parser.add_argument("--cpu", action="store_true")
    arguments = parser.parse_args()
    clock = time.thread_time_ns if arguments.cpu else time.perf_counter_ns
    conversations = [
        [message.content for message in conversation.messages if message.role == "user"]
        for path in arguments.paths
        for conversation in read_conversations(path)
    ]
    engine, vader = Engine(), SentimentIntensityAnalyzer()
    engine.prepare()
    timed = [time_conversation(clock, engine, vader, texts) for texts in conversations]
    timings = [timing for turns, _ in timed for timing in turns]
    compare("All turns", timings)
    compare(f"{SHORT} characters or fewer", [t for t in timings if t.characters <= SHORT])
    slowest = quantiles([timing.push_ns for timing in timings], n=1000, method="inclusive")[-1]
    print(f"A push at p99.9: {slowest / 1e6:.2f} ms")
    print(f"Storing and restoring a window: {mean(ns for _, ns in timed) / 1000:.1f} µs")
    for name, unit in FLOODS.items():
        floods = [unit * (size // len(unit.encode())) for size in (500, 3900, MAX_CONTENT_BYTES)]
        worst = max(elapsed_ns(clock, engine.window().push, Message("user", f)) for f in floods)
        print(f"Flood of {name}: {worst / 1e6:.2f} ms")


if __name__ == "__main__":
    main()

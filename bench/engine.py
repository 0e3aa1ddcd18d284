"""Times a push beside one VADER call, and the slowest messages we can think of.

python -m bench.engine CHATS.jsonl.gz...
"""

import sys
import time
from collections.abc import Callable

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from sentiment_cli.transcripts import read_conversations
from sentiment_engine import Engine, Message
from sentiment_streams.limits import MAX_CONTENT_BYTES

ROUNDS = 15
START = 1_767_225_600_000
FLOODS = {
    "emoji": "😡🎉",
    "backticks": "`",
    "fences": "```\nx\n",
    "log lines": "2026-01-01 10:00:00 ERROR worker failed again\n",
    "one letter": "a",
    "cue words": "why did you still not you still ",
    "quotes": "'a \"b “c ",
    "tags": "<task-notification <a [",
    "marks": "?!.:;)",
    "new lines": "a\n",
    "spaces": " ",
    "Chinese": "为什么还是不行",
    "Russian": "опять неее работает ",
    "ligatures": "ﷺ",
}


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def compare(name: str, conversations: list[list[str]], engine: Engine) -> None:
    vader = SentimentIntensityAnalyzer()
    chats = [
        [Message("user", text, START + 60_000 * turn) for turn, text in enumerate(texts)]
        for texts in conversations
    ]

    def ours() -> None:
        for chat in chats:
            window = engine.window()
            for message in chat:
                window.push(message)

    def theirs() -> None:
        for chat in chats:
            for message in chat:
                vader.polarity_scores(message.content)

    count = sum(map(len, chats))
    rounds = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS)]
    first = rounds[0][0] / count * 1e6
    push, peer = (min(times) / count * 1e6 for times in zip(*rounds, strict=True))
    print(
        f"{name} ({count}): push {push:.1f} µs ({first:.1f} on the first pass), "
        f"VADER {peer:.1f} µs; VADER / push = {peer / push:.2f}"
    )


def main() -> None:
    turns = [
        [message.content for message in conversation.messages if message.role == "user"]
        for path in sys.argv[1:] or ["fixtures"]
        for conversation in read_conversations(path)
    ]
    engine = Engine()
    engine.prepare()
    compare("All turns", turns, engine)
    compare("120 characters or fewer", [[t for t in c if len(t) <= 120] for c in turns], engine)
    for name, unit in FLOODS.items():
        worst = 0.0
        for size in (500, 3900, MAX_CONTENT_BYTES):
            message = Message("user", unit * (size // len(unit.encode())))
            worst = max(worst, seconds(lambda m=message: engine.window().push(m)))
        print(f"Flood of {name}: {worst * 1000:.2f} ms")


if __name__ == "__main__":
    main()

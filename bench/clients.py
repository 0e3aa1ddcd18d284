"""Time what the clients add to a turn: the OpenClaw plugin, and the command hook.

    python -m bench.clients [CONVERSATIONS] [--turns N]

Run it from the checkout, after scripts/install/openclaw.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from sentiment_history.transcripts import read_entries
from sentiment_hosts.openclaw.direct_publishing import kafka_settings
from tests.support.kafka import start_cluster
from tests.support.openclaw import MODULES, NODE, ROOT, SOURCES
from tests.support.processes import Sentiment, wait_until
from tests.support.service import Service, start_service

WARM_UP_TURNS = 20
PAUSE_MS = 20


def user_messages(path: Path, count: int) -> list[str]:
    files = sorted(path.rglob("*.json*")) if path.is_dir() else [path]
    messages = (turn.message for file in files for turn in read_entries(file) if turn.message)
    texts = [message.content for message in messages if message.role == "user"]
    return list(islice(cycle(texts), count))


def time_plugin(
    service: Service, messages: list[str], scratch: Path, **settings: object
) -> list[float]:
    folder = shutil.copytree(SOURCES / "plugin", Path(tempfile.mkdtemp(dir=scratch)) / "p")
    (folder / "node_modules").symlink_to(MODULES)
    # A long deadline, so that a slow turn is measured and not cut short.
    settings |= {"url": service.url, "token": service.token, "deadlineMs": 5000}
    job = {"folder": str(folder), "settings": settings, "messages": messages, "pause_ms": PAUSE_MS}
    script = Path(__file__).with_name("clients_turns.mjs")
    result = json.loads(subprocess.check_output([NODE, script], input=json.dumps(job), text=True))
    if result["log"] or not result["hints"]:
        raise SystemExit(f"The plugin gave {result['hints']} hints, and logged: {result['log']}")
    delays: list[float] = result["delays"]
    return delays


def time_hook(service: Service, events: list[dict[str, str]], scratch: Path) -> list[float]:
    """The line that set-up gives Claude Code, as a whole process under a shell."""
    env = service.env | {"HOME": str(scratch), "PATH": os.environ["PATH"]}
    setup = [sys.executable, "-m", "sentiment_cli", "setup", "claude-code"]
    subprocess.run(setup, env=env, check=True, capture_output=True)
    hooks = json.loads((scratch / ".claude/settings.json").read_text())["hooks"]
    line = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
    delays = []
    for event in events:
        stdin = json.dumps({"session_id": "bench", **event})
        start = time.perf_counter()
        answer = subprocess.check_output(line, shell=True, input=stdin, text=True, env=env)
        delays.append((time.perf_counter() - start) * 1000)
        if not answer:
            raise SystemExit("The hook got no answer.")
    return delays


def report_hook(service: Service, messages: list[str], scratch: Path) -> None:
    # The worst case for the search of a transcript: a long one that holds no hint.
    transcript = scratch / "transcript.jsonl"
    transcript.write_text(f"{json.dumps(messages)}\n" * (20_000_000 // len(json.dumps(messages))))
    prompts = [{"prompt": text, "transcript_path": str(transcript)} for text in messages]
    report("command hook", time_hook(service, prompts, scratch), 100)


def report(what: str, delays: list[float], target_ms: int) -> None:
    warm = delays[WARM_UP_TURNS:]
    p99 = statistics.quantiles(warm, n=100, method="inclusive")[98]
    print(
        f"{what:<22} p50 {statistics.median(warm):6.1f} ms   p99 {p99:6.1f} ms   "
        f"first {delays[0]:7.1f} ms   (target {target_ms} ms, {len(warm)} turns)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", nargs="?", type=Path, default=ROOT / "fixtures")
    parser.add_argument("--turns", type=int, default=1000)
    arguments = parser.parse_args()
    messages = user_messages(arguments.conversations, WARM_UP_TURNS + arguments.turns)

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        with start_service() as service:
            report("plugin, embedded", time_plugin(service, messages, scratch), 10)
            report_hook(service, messages[: WARM_UP_TURNS + 200], scratch)
        with (
            start_cluster(scratch) as kafka,
            Sentiment("worker", env=kafka.env),
            start_service(env=kafka.env) as service,
        ):
            wait_until(lambda: service.http.get("/v1/status").json()["workers_alive"])
            # Whichever route goes first also pays for the broker's JIT compiler.
            report("plugin, cold broker", time_plugin(service, messages, scratch), 30)
            report("plugin, bridge + Kafka", time_plugin(service, messages, scratch), 30)
            straight = kafka_settings(kafka.settings())
            report("plugin, Kafka", time_plugin(service, messages, scratch, kafka=straight), 30)


if __name__ == "__main__":
    main()

"""Steady traffic through `sentiment up`: `python -m tests.faults.soak [--minutes N]`.

It finds what only time shows, such as a login that expires or memory that grows. Every setting is
the default, except for the ports and the data folder. It exits with 1 if any caller was let down.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from itertools import count
from pathlib import Path

import httpx2
import psutil

from tests.faults.stage import ANGRY
from tests.support.processes import Sentiment, free_port, http_client

CALLS_PER_SECOND = 10
TURNS_PER_SESSION = 10
SIGNS_OF_OUTAGE = ("is not answering", "Restarting", "is not confirming", "Traceback")


class Traffic:
    """Calls that alternate between the two routes, with a count of each kind of failure."""

    def __init__(self, http):
        self._http, self._numbers = http, count()
        self.failures = Counter()
        self.latencies_ms = defaultdict(list)

    def run(self, seconds, routes=("post", "hook")):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            session, turn = divmod(next(self._numbers), TURNS_PER_SESSION)
            for route in routes:
                started = time.monotonic()
                try:
                    failure = getattr(self, f"_{route}")(f"{route}-{session}", turn)
                except httpx2.HTTPError as error:
                    failure = str(error).splitlines()[0]
                took = time.monotonic() - started
                self.latencies_ms[route].append(took * 1000)
                self.failures.update([f"{route}: {failure}"] if failure else [])
                time.sleep(max(0, 1 / CALLS_PER_SECOND - took))

    def _post(self, session_id, turn):
        message = {"session_id": session_id, "role": "user", "content": ANGRY}
        answer = self._http.post("/v1/messages", json=message).raise_for_status().json()
        return None if answer["state"]["window_size"] == turn + 1 else "wrong count"

    def _hook(self, session_id, turn):
        """The route answers 200 even when it fails, so only a missing hint shows that."""
        event = {"hook_event_name": "UserPromptSubmit", "session_id": session_id}
        event |= {"prompt": f"{ANGRY} ({turn})", "hint_stands": False}
        answer = self._http.post("/v1/hooks/claude-code", json=event).raise_for_status()
        return None if "frustrated" in answer.text else "no hint"


def usage(program):
    """Resident megabytes and CPU seconds of each of the three parts."""
    parts = {}
    for process in psutil.Process(program.pid).children():
        for name in {"kafka.Kafka", "worker", "serve"} & set(process.cmdline()):
            parts[name] = (
                round(process.memory_info().rss / 1e6),
                round(sum(process.cpu_times()[:2])),
            )
    return "; ".join(f"{name} {mb} MB, {cpu} s of CPU" for name, (mb, cpu) in sorted(parts.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    minutes, port = parser.parse_args().minutes, free_port()
    for name in [name for name in os.environ if name.startswith("SENTIMENT_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        env = {"SENTIMENT_PORT": str(port), "SENTIMENT_BROKER_PORT": str(free_port())}
        env |= {"SENTIMENT_DATA_DIR": folder, "XDG_CONFIG_HOME": folder}
        with Sentiment("up", env=env) as up:
            up.wait_for_output("Ctrl-C stops all three")
            print(f"At the start: {usage(up)}", flush=True)
            with http_client(port, Path(folder, "token").read_text().strip()) as http:
                traffic = Traffic(http)
                for minute in range(1, minutes + 1):
                    traffic.run(60)
                    print(
                        f"Minute {minute}: {traffic.failures.total()} failures; {usage(up)}",
                        flush=True,
                    )
            outages = [
                line
                for line in up.output.splitlines()
                if any(sign in line for sign in SIGNS_OF_OUTAGE)
            ]

    for route, times in traffic.latencies_ms.items():
        centiles = statistics.quantiles(times, n=100, method="inclusive")
        print(
            f"{route}: {len(times)} calls; median {centiles[49]:.0f} ms, "
            f"p99 {centiles[98]:.0f} ms, slowest {max(times):.0f} ms"
        )
    print(f"Failures: {dict(traffic.failures) or 'none'}")
    print(f"Outages in the logs: {len(outages)}", *outages, sep="\n")
    sys.exit(bool(traffic.failures or outages))


if __name__ == "__main__":
    main()

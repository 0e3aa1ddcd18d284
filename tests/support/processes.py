"""Start programs, and wait for conditions instead of sleeping."""

import asyncio
import inspect
import os
import random
import socket
import sys
import tempfile
import time
import weakref
from pathlib import Path

import httpx2

from sentiment_streams.local_broker.child import Child

PATIENCE_SECONDS = 90
_handed_out = set()


def free_port():
    """Below the range that outgoing connections draw on, so it stays free until it is used."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _handed_out:
            _handed_out.add(port)
            return port


def wait_until(condition, timeout=PATIENCE_SECONDS, interval=0.1):
    """Return the first true result of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Timed out waiting for {condition}"
        time.sleep(interval)
    return result


async def eventually(condition, timeout=PATIENCE_SECONDS, interval=0.05):
    """`wait_until` that leaves the event loop running. The condition may be async."""
    async with asyncio.timeout(timeout):
        while True:
            result = condition()
            if result := await result if inspect.isawaitable(result) else result:
                return result
            await asyncio.sleep(interval)


def answers(url):
    """Whether a GET of `url` succeeds."""
    try:
        return httpx2.get(url, trust_env=False).is_success
    except httpx2.TransportError:
        return False


def http_client(port, token):
    return httpx2.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Authorization": f"Bearer {token}"},
        timeout=PATIENCE_SECONDS,
        trust_env=False,
    )


class Program(Child):
    """A running program. `env` adds to the test's own environment."""

    def __init__(self, *command, env=None, **options):
        self._log = tempfile.TemporaryFile("ab+")  # noqa: SIM115 - it lives as long as the object
        weakref.finalize(self, self._log.close)
        super().__init__(
            [str(word) for word in command],
            env={**os.environ, "PYTHONUNBUFFERED": "1", **(env or {})},
            stdout=self._log,
            stderr=self._log,
            **options,
        )

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        self.stop()
        if error_type:
            print(self.output)

    @property
    def output(self):
        """Everything printed so far, on either stream."""
        file = self._log.fileno()
        return os.pread(file, os.fstat(file).st_size, 0).decode(errors="replace")

    def wait_until(self, condition, timeout=PATIENCE_SECONDS):
        """Like `wait_until`, but fail at once if the program ends."""

        def check():
            running = self.running
            result = condition()
            assert result or running, f"The program ended:\n{self.output}"
            return result

        return wait_until(check, timeout)

    def wait_for_output(self, text):
        self.wait_until(lambda: text in self.output)

    def wait_for_url(self, url):
        self.wait_until(lambda: answers(url))


class Sentiment(Program):
    """`sentiment ARGS`, from the environment that runs the tests.

    `clock` is a file that holds how many seconds ahead the program's wall clock is.
    """

    def __init__(self, *args, clock=None, **options):
        start = (
            [Path(__file__).with_name("wrong_clock.py"), clock]
            if clock
            else ["-m", "sentiment_cli"]
        )
        super().__init__(sys.executable, "-P", *start, *args, **options)

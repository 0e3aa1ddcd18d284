"""A subprocess that does not outlive its parent, even when the parent is killed outright."""

import signal
import subprocess
from collections.abc import Sequence
from typing import Any

STOP_SECONDS = 20

# Nothing is ever written to the guard's input, so `read` returns only when the parent is gone.
_GUARD = f"""
read _
kill "$0" || exit
for _ in $(seq {STOP_SECONDS}); do sleep 1; kill -0 "$0" || exit; done
kill -9 "$0"
"""


class Child:
    """Runs in a session of its own, so Ctrl-C reaches the parent alone, which picks the order."""

    def __init__(self, command: Sequence[str], **popen_options: Any) -> None:
        options: dict[str, Any] = {"stdin": subprocess.DEVNULL, **popen_options}
        self._process = subprocess.Popen(command, start_new_session=True, **options)
        self.pid = self._process.pid
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(self.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def running(self) -> bool:
        if self._process.poll() is None:
            return True
        self.wait()
        return False

    def signal(self, number: int) -> None:
        self._process.send_signal(number)

    def wait(self, timeout: float | None = None) -> int:
        """Wait for the end, and return the exit status."""
        status = self._process.wait(timeout)
        # The process id is free for reuse now, so the guard must never act on it.
        with self._guard:
            self._guard.kill()
        return status

    def kill(self) -> int:
        self.signal(signal.SIGKILL)
        return self.wait()

    def stop(self) -> int:
        """Ask the process to end, and kill it if it does not."""
        self.signal(signal.SIGTERM)
        try:
            return self.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            return self.kill()

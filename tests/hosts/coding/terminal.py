"""A pseudo-terminal to type in and to read, from a tmux server of the test's own."""

import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.processes import wait_until

_SECONDS_FOR_A_KEY = 1.5


class Terminal:
    def __init__(self, socket, env):
        self._socket = socket
        self._env = env

    def tmux(self, *words, stdin=None):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *words]
        return subprocess.check_output(command, input=stdin, text=True, env=self._env)

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p", "-J")

    def wait_for(self, text):
        wait_until(lambda: text in self.screen, interval=0.25)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def choose(self, key, shown):
        """A dialog that has just opened ignores keys for a moment."""

        def is_chosen():
            self.press(key)
            with suppress(AssertionError):
                return wait_until(lambda: shown in self.screen, timeout=_SECONDS_FOR_A_KEY)
            return False

        wait_until(is_chosen)

    def paste(self, text):
        self.tmux("load-buffer", "-", stdin=text)
        self.tmux("paste-buffer", "-p")

    def say(self, text):
        """Enter waits for the words to show, or the host would take it for part of a paste."""
        ending = text.rstrip()[-20:]
        shown = self.screen.count(ending)
        self.press("-l", text)
        wait_until(lambda: self.screen.count(ending) > shown, interval=0.25)
        self.press("Enter")


@contextmanager
def open_terminal(command, env, folder):
    # Not under the test's folder, whose path may be too long for a socket.
    with tempfile.TemporaryDirectory() as sockets:
        terminal = Terminal(Path(sockets, "tmux"), env | {"LANG": "C.UTF-8", "SHELL": "/bin/sh"})
        terminal.tmux("new-session", "-d", "-x", "200", "-y", "150", "-c", folder, "env", *command)
        try:
            yield terminal
        except BaseException:
            print(terminal.screen)
            raise
        finally:
            terminal.tmux("kill-server")

"""A pseudo-terminal to type in and to read, from a tmux server of the test's own."""

import subprocess
import tempfile
from collections.abc import Callable
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.processes import wait_until

_SECONDS_FOR_A_KEY = 6
_SIGNS_OF_A_TURN = ("esc to interrupt", "esc to cancel,")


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

    def wait_until_idle(self) -> None:
        """Until a turn has ended, a host may queue a prompt or drop its Enter."""

        def is_idle() -> bool:
            screen = self.screen
            return not any(sign in screen for sign in _SIGNS_OF_A_TURN)

        wait_until(is_idle)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def choose(self, key, shown):
        """A dialog that has just opened ignores keys for a moment."""
        wait_until(lambda: self._takes(key, lambda: shown in self.screen))

    def answer(self, text: str, dialog: str) -> None:
        """Type in the field of the dialog that shows the words `dialog`, and submit it.

        Claude Code refuses Enter for about 150 ms after a dialog opens, and nothing shows when
        that ends. It then discards the words, or keeps them and takes no key but a letter.
        """
        self._type(text)
        if self._takes("Enter", lambda: dialog not in self.screen):
            return
        self.press("x")
        self.press("C-u")
        wait_until(lambda: text not in self.screen)
        self._type(text)
        self.press("Enter")

    def paste(self, text):
        self.tmux("load-buffer", "-", stdin=text)
        self.tmux("paste-buffer", "-p")

    def say(self, text):
        self._type(text)
        # Gemini CLI takes an Enter within 30 ms of a letter for a new line.
        self.press("End")
        self.press("Enter")

    def wait_for_command(self, start: str, description: str) -> None:
        """Wait until the host offers a command to one who types its `start`."""
        self._type(start)
        self.wait_for(description)
        self.press("C-u")
        wait_until(lambda: description not in self.screen)

    def _type(self, text: str) -> None:
        """Wait for the words to show, or the host would take the next key for part of a paste."""
        ending = text.rstrip()[-20:]
        shown = self.screen.count(ending)
        self.press("-l", text)
        wait_until(lambda: self.screen.count(ending) > shown, interval=0.25)

    def _takes(self, key: str, has_effect: Callable[[], bool]) -> bool:
        self.press(key)
        with suppress(AssertionError):
            return wait_until(has_effect, timeout=_SECONDS_FOR_A_KEY)
        return False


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

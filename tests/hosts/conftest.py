import json
import os

import pytest
from click.testing import CliRunner

from sentiment_cli.main import main
from tests.support.processes import free_port


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, whose service is at a port where nothing listens."""
    folder = tmp_path / "home of a user"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / ".config"))
    monkeypatch.setenv("SENTIMENT_PORT", os.environ.get("SENTIMENT_PORT") or str(free_port()))
    hosts = ("CLAUDE_", "CODEX_", "GEMINI_", "OPENCLAW_")
    for name in [name for name in os.environ if name.startswith(hosts)]:
        monkeypatch.delenv(name)
    return folder


@pytest.fixture
def sentiment(home):
    """Run a command in this process, check its exit code, and return what it printed."""

    def run(*args, exit_code=0, typed=None):
        result = CliRunner().invoke(main, args, input=typed, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run


class Managers:
    """Stand-ins for programs, above all the service managers, which tests must leave alone."""

    def __init__(self, folder):
        self._folder = folder
        self._log = folder / "calls"
        self._log.touch()
        for name in ("systemctl", "loginctl", "launchctl"):
            self.answer(name, 0)

    def answer(self, name, exit_code, text=""):
        self.follow(name, f'echo "{text}"', f"exit {exit_code}")

    def follow(self, name, *shell_lines):
        script = self._folder / name
        log = json.dumps(str(self._log))
        lines = ["#!/bin/sh", f'echo "{name} $*" >>{log}', *shell_lines]
        script.write_text("\n".join(lines))
        script.chmod(0o755)

    @property
    def calls(self):
        return self._log.read_text().splitlines()


@pytest.fixture
def managers(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return Managers(folder)

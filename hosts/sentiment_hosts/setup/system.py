"""Files and programs, with errors that are fit to show."""

import os
import subprocess
import sys
import time
from collections.abc import Container, Sequence
from pathlib import Path

from sentiment_streams.errors import UserError
from sentiment_streams.private_files import private_draft

OWNER_ONLY = 0o600
_PROGRAM_SECONDS = 300
_BUSY_SECONDS = 120  # Longer than a service may take to stop.
_SECONDS_BETWEEN_TRIES = 0.5


class SetupError(UserError):
    """Set-up cannot go on. The message says why, and what to do."""


class CommandFailed(SetupError):
    def __init__(self, done: subprocess.CompletedProcess[str]) -> None:
        super().__init__(f"`{' '.join(done.args)}` failed: {(done.stderr + done.stdout).strip()}")
        self.exit_code = done.returncode


def python_command(module: str, *arguments: str) -> list[str]:
    """Run a module of this installation, whatever the folder and PYTHON* variables of the host."""
    return [sys.executable, "-E", "-P", "-m", module, *arguments]


def read_file(path: Path) -> str | None:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text.") from None


def file_mode(path: Path) -> int | None:
    return path.stat().st_mode & 0o777 if path.exists() else None


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise for a loop of links."""
    return Path(os.path.realpath(path))


def write_file(path: Path, text: str | None, mode: int | None) -> None:
    """Replace a file in one step. No text removes it. A link to it is the user's, and stays."""
    target = real_path(path)
    try:
        if text is None:
            target.unlink(missing_ok=True)
            return
        # Claude Code's file can hold half of a surrogate pair, which JSON spells this way too.
        data = text.encode(errors="backslashreplace")
        with private_draft(target, data) as draft:
            draft.chmod(mode or OWNER_ONLY)
            draft.replace(target)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None


def run(command: Sequence[str], stdin: str = "", **variables: str) -> None:
    try:
        done = subprocess.run(
            command,
            input=stdin,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=_PROGRAM_SECONDS,
        )
    except FileNotFoundError:
        raise SetupError(f"`{command[0]}` is not on PATH. Install it, then try again.") from None
    except subprocess.TimeoutExpired:
        raise SetupError(f"`{' '.join(command)}` did not finish.") from None
    if done.returncode:
        raise CommandFailed(done)


def run_when_ready(command: Sequence[str], busy_exit_codes: Container[int]) -> None:
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            return run(command)
        except CommandFailed as error:
            if error.exit_code not in busy_exit_codes or time.monotonic() > deadline:
                raise
        time.sleep(_SECONDS_BETWEEN_TRIES)

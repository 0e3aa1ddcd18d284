"""The assistant's process, which starts both our hook and our MCP entry.

Claude Code and Gemini CLI do not tell an MCP server which chat is calling, but each of their
processes runs one chat at a time. So the hook writes the chat's id to a file that is named after
the process, and the MCP entry reads it there. The id in Claude Code's environment would not do:
it goes stale at `/clear`.
"""

# ruff: noqa: PTH103, PTH107, PTH110, PTH115, PTH120, PTH123, PTH208

import os
from contextlib import suppress
from itertools import dropwhile

import psutil

_PROGRAMS = {"claude-code": "claude", "gemini": "gemini"}
# With these, Gemini CLI serves an editor, and may hold several chats.
_EDITOR_FLAGS = ("--acp", "--experimental-acp")
_EDITOR_PROGRAM = "a2a-server"
_TERMINALS = ("/dev/pts/", "/dev/tty", "/dev/console")
_PROC = "/proc"


def host_flags(host_name: str) -> set[str]:
    """The words on the host's command line from the program's name on, without any `=value`."""
    try:
        words = _host_process().cmdline()
    except psutil.Error:
        return set()
    own = dropwhile(lambda word: f"/{_PROGRAMS[host_name]}" not in f"/{word}", words)
    return {word.partition("=")[0] for word in own}


def is_piped(host_name: str) -> bool:
    """Whether the host's input or output is known not to be a terminal, and no editor runs it."""
    flags = host_flags(host_name)
    if not flags or _serves_editor(flags):
        return False
    try:
        streams = _standard_streams(_host_process().pid)
    except (OSError, psutil.Error):
        return False
    return not all(name.startswith(_TERMINALS) for name in streams)


def record_chat(receipt_path: str, host_name: str, session_id: str) -> None:
    """Note the chat that the host's process is running, for `current_chat`."""
    if _serves_editor(host_flags(host_name)):
        return
    with suppress(OSError, psutil.Error):  # The prompt can still get its hint.
        path = _chat_file(receipt_path, host_name)
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            _remove_finished(os.path.dirname(path))
        with open(path, "w", encoding="utf-8") as file:
            file.write(session_id)


def current_chat(receipt_path: str, host_name: str) -> str | None:
    try:
        with open(_chat_file(receipt_path, host_name), encoding="utf-8") as file:
            return file.read()
    except (OSError, psutil.Error):
        return None


def _serves_editor(flags: set[str]) -> bool:
    return any(word in _EDITOR_FLAGS or _EDITOR_PROGRAM in word for word in flags)


def _standard_streams(pid: int) -> list[str]:
    """The names of a process's input and output. psutil lists only regular files."""
    if os.path.exists(_PROC):
        return [os.readlink(f"{_PROC}/{pid}/fd/{number}") for number in (0, 1)]
    from subprocess import run

    command = ["lsof", "-nPw", "-a", "-p", str(pid), "-d", "0,1", "-Fn"]
    listing = run(command, capture_output=True, text=True, check=False).stdout
    return [line[1:] for line in listing.splitlines() if line.startswith("n")]


def _host_process() -> psutil.Process:
    """Our parent, or the parent of the `sh -c` through which it ran us."""
    process = psutil.Process(os.getppid())
    while process.name().endswith("sh") and "-c" in process.cmdline()[1:3]:
        process = psutil.Process(process.ppid())
    return process


def _chat_file(receipt_path: str, host_name: str) -> str:
    """The start time is in the name, because process ids are reused."""
    process, data_dir = _host_process(), os.path.dirname(os.path.dirname(receipt_path))
    return f"{data_dir}/chats/{process.pid}-{process.create_time():.0f}-{host_name}"


def _remove_finished(folder: str) -> None:
    for name in os.listdir(folder):
        pid = name.partition("-")[0]
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            with suppress(FileNotFoundError):  # Another chat's hook may be doing the same.
                os.remove(f"{folder}/{name}")

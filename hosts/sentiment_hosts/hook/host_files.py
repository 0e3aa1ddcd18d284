"""Facts about a chat that the host leaves out of its events, but keeps in its own files."""

# ruff: noqa: PTH118, PTH120, PTH123

import json
import os

from sentiment_engine.hints import HINT_LABEL, WITHDRAWAL

TRANSCRIPT_FIELD = "transcript_path"

_MAX_BYTES = 8_000_000


def hint_stands(transcript: object) -> bool | None:
    """Whether our last note is a hint rather than its withdrawal. None if no note is found."""
    ending = _ending(str(transcript))
    start = ending.rfind(HINT_LABEL.encode())
    return None if start < 0 else not ending.startswith(WITHDRAWAL.encode(), start)


def lacks(transcript: object, note: str) -> bool:
    """Whether the host keeps a transcript, and this note is not in it yet."""
    return isinstance(transcript, str) and note.encode() not in _ending(transcript)


def codex_source(transcript: object) -> object:
    """What started the chat, as the first line of a Codex transcript gives it."""
    try:
        with open(str(transcript), "rb") as file:
            return json.loads(file.readline(_MAX_BYTES))["payload"]["source"]
    except (OSError, ValueError, LookupError, TypeError):
        return None


def gemini_command(transcript: object, session_id: object) -> str | None:
    """The slash command that the person has just typed in Gemini CLI, if they have.

    The event holds only the command's expanded template. What was typed is in `logs.json`, a
    list of flat objects, beside the folder of transcripts.
    """
    log = _ending(os.path.join(os.path.dirname(os.path.dirname(str(transcript))), "logs.json"))
    found = log.rfind(f'"sessionId": {json.dumps(session_id)}'.encode())
    if found < 0:
        return None
    try:
        entry, _ = json.JSONDecoder().raw_decode(log[log.rfind(b"{", 0, found) :].decode())
    except ValueError:  # Another of its chats is rewriting the file.
        return None
    typed = str(entry.get("message"))
    return typed if typed.startswith("/") else None


def _ending(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _MAX_BYTES))
            return file.read(_MAX_BYTES)
    except OSError:
        return b""

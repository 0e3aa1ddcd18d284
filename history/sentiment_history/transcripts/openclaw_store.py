"""The SQLite database in which OpenClaw keeps an agent's sessions."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.open_file import OpenFile
from sentiment_history.transcripts.problems import TranscriptError
from sentiment_streams.limits import MAX_ENTRY_CHARACTERS

STORE_NAME = "openclaw-agent.sqlite"

_SESSIONS = "SELECT session_id, session_key FROM session_windows ORDER BY created_at"
_EVENTS = (
    "SELECT seq, event_json, event_zstd FROM transcript_events WHERE session_id = ? ORDER BY seq"
)
_MACHINES_SESSIONS = (":subagent:", ":cron:", ":heartbeat")


def stored_sessions(file: OpenFile) -> Iterator[Fields]:
    """Each session as an export would have it, with its events read as they are used."""
    address = f"{Path(file.name).absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            sessions = database.execute(_SESSIONS).fetchall()
            file.is_recognised = True
            for session_id, key in sessions:
                if not any(mark in key for mark in _MACHINES_SESSIONS):
                    events = _events(file, database, session_id)
                    yield {"id": session_id, "sessionKey": key, "entries": events}
    except sqlite3.Error as error:
        raise TranscriptError(file.name, f"cannot be read: {error}") from None


def _events(file: OpenFile, database: sqlite3.Connection, session_id: str) -> Iterator[object]:
    import zstandard

    try:
        for number, text, packed in database.execute(_EVENTS, (session_id,)):
            try:
                yield json.loads(text or zstandard.decompress(packed, MAX_ENTRY_CHARACTERS))
            except (ValueError, RecursionError, zstandard.ZstdError):
                file.warn(f"event {number} of session {session_id} is damaged")
    except sqlite3.Error as error:
        raise TranscriptError(file.name, f"cannot be read: {error}") from None

"""Reads the SQLite database in which OpenClaw keeps an agent's sessions."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sentiment_engine.authorship.host_marks import is_scripted
from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.file_state import FileState
from sentiment_history.transcripts.json_stream import JsonStream
from sentiment_history.transcripts.json_values import WHOLE_BYTES
from sentiment_history.transcripts.problems import TranscriptError
from sentiment_streams.errors import TooLarge
from sentiment_streams.limits import MAX_ENTRY_CHARACTERS

STORE_NAME = "openclaw-agent.sqlite"

# A view of the same name could run a query that never ends.
_TABLES = """
SELECT count(*) FROM sqlite_master
WHERE type = 'table' AND name IN ('session_windows', 'transcript_events')
"""
_SESSIONS = """
SELECT session_id, CAST(session_key AS TEXT) FROM session_windows ORDER BY created_at
"""
_EVENTS = """
SELECT seq, CAST(event_json AS BLOB), CAST(event_zstd AS BLOB) FROM transcript_events
WHERE session_id = ? ORDER BY seq
"""
_TOO_LARGE = f"is over the limit of {MAX_ENTRY_CHARACTERS:,} bytes"


def stored_sessions(file: FileState) -> Iterator[Fields]:
    """Each session as an export would have it, with its events read as they are used."""
    address = f"{Path(file.name).absolute().as_uri()}?mode=ro"
    with _database_errors(file):
        database = sqlite3.connect(address, uri=True)
        file.resources.add(database)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ENTRY_CHARACTERS)
        # The error for text that is not UTF-8 would quote it.
        database.text_factory = lambda data: data.decode(errors="replace")
        if database.execute(_TABLES).fetchone() != (2,):
            raise TranscriptError(file.name, "cannot be read: it lacks OpenClaw's tables")
        file.is_recognised = True
        for session_id, key in database.execute(_SESSIONS):
            session = {"id": session_id, "sessionKey": key}
            if not is_scripted(session):
                yield session | {"entries": _events(file, database, session_id)}


def _events(file: FileState, database: sqlite3.Connection, session_id: object) -> Iterator[object]:
    session = f"session {session_id!s:.80}"
    with _database_errors(file):
        try:
            for number, text, packed in database.execute(_EVENTS, (session_id,)):
                try:
                    yield _parsed(file, text or _unpacked(packed or b""))
                except (ValueError, RecursionError, TranscriptError) as error:
                    cause = error if isinstance(error, TooLarge) else "is damaged"
                    file.warn(f"event {number!s:.20} of {session} {cause}")
        except sqlite3.DataError:
            file.warn(f"an event of {session} {_TOO_LARGE}, so the rest of it is left out")


def _unpacked(packed: bytes) -> bytes:
    import zstandard

    try:
        # `decompress` would allocate whatever size the frame declares.
        with zstandard.ZstdDecompressor().stream_reader(packed) as unpacked:
            data = unpacked.read(MAX_ENTRY_CHARACTERS + 1)
    except zstandard.ZstdError:
        raise ValueError("not a Zstandard frame") from None
    if len(data) > MAX_ENTRY_CHARACTERS:
        raise TooLarge(_TOO_LARGE)
    return data


def _parsed(file: FileState, data: bytes) -> object:
    if len(data) <= WHOLE_BYTES:
        return json.loads(data)
    # The streaming parser limits the number of values, and so the memory that they take.
    event = next(iter(JsonStream(file.name, [data], None, streams_fields=False)), None)
    if not isinstance(event, dict):
        raise ValueError("not an object")
    return event


@contextmanager
def _database_errors(file: FileState) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise TranscriptError(file.name, f"cannot be read: {error}") from None
    except UnicodeDecodeError:  # SQLite's message named a damaged part of the schema.
        raise TranscriptError(file.name, "cannot be read: its schema is damaged") from None

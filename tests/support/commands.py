"""Run `sentiment` in the test's own process, and write the files that it reads."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from click.testing import CliRunner

from sentiment_cli.main import main
from sentiment_history.transcripts import read_conversations, read_entries

FIXTURES = Path(__file__).parents[2] / "fixtures"
START = 1_767_261_600_000
HOSTILE = "\x1b[31m\x1b]0;title\x07\x9b[bold]<b>$x^$\u202e\r\n-->"


def sentiment(*args, stdin=None, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, args)), input=stdin, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def save(path, *values):
    """Write each value as one line of JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(value)}\n" for value in values))
    return path


def openclaw_store(folder, sessions):
    """Write each session key's events. Bytes are stored as compressed, and the rest as text."""
    path = folder / "openclaw-agent.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE session_windows (session_id, session_key, created_at)")
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)")
        for name, (key, events) in enumerate(sessions.items()):
            database.execute("INSERT INTO session_windows VALUES (?, ?, ?)", (name, key, name))
            for seq, event in enumerate(events):
                stored = (None, event) if isinstance(event, bytes) else (event, None)
                database.execute(
                    "INSERT INTO transcript_events VALUES (?, ?, ?, ?)", (name, seq, *stored)
                )
    return path


def user(content, timestamp=None, **fields):
    return {"role": "user", "content": content, "timestamp": timestamp, **fields}


def minutes_ago(minutes):
    return round((time.time() - minutes * 60) * 1000)


def said(path):
    """Each conversation's id, and its messages as `role: content`."""
    return [
        (each.id, [f"{message.role}: {message.content}" for message in each.messages])
        for each in read_conversations(path)
    ]


def happened(path):
    """Each message as `role: content`, each tool call as `name: summary`, and each action."""
    return [
        f"{entry.message.role}: {entry.message.content}"
        if entry.message
        else entry.action or ": ".join(entry.tool)
        for entry in read_entries(path)
    ]


def is_plain(output):
    return all(line.isprintable() for line in output.split("\n"))

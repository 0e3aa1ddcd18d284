"""Damaged and oversized SQLite stores and archives are refused, and other files are still read."""

import json
import sqlite3
import tracemalloc
import zipfile
from contextlib import closing

import pytest
import zstandard

from sentiment_history.transcripts import ProblemLog, TranscriptError, read_entries
from sentiment_history.transcripts.formats.csv_table import MAX_ROW_CHARACTERS
from sentiment_streams.limits import MAX_ENTRY_CHARACTERS
from tests.support.commands import openclaw_store, said, save, user

EVENT = json.dumps({"type": "message", "message": user("hi")})
MEGABYTE = 1_000_000


def read(*paths):
    """The messages, the problems and the peak of Python's memory."""
    problems = ProblemLog()
    tracemalloc.start()
    try:
        texts = [entry.message.content for entry in read_entries(paths, None, problems)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return texts, [each.cause for each in problems.damage + problems.broken], peak


def test_an_event_that_unpacks_past_the_limit_is_left_out(tmp_path):
    size = 10 * MAX_ENTRY_CHARACTERS
    packer, zeros = zstandard.ZstdCompressor(1).compressobj(size), bytes(MEGABYTE)
    packed = b"".join(packer.compress(zeros) for _ in range(size // MEGABYTE)) + packer.flush()
    texts, [problem], peak = read(openclaw_store(tmp_path, {"main": [packed, EVENT]}))
    assert texts == ["hi"] and problem.startswith("event 0 of session 0 is over the limit")
    assert peak < 2 * MAX_ENTRY_CHARACTERS


def test_an_event_of_countless_tiny_values_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr("sentiment_history.transcripts.json_stream.MAX_VALUES_PER_ENTRY", 1000)
    packed = zstandard.compress(b'{"a": [' + b"[]," * 3 * MEGABYTE + b"[]]}")
    texts, [_], peak = read(openclaw_store(tmp_path, {"main": [packed, EVENT]}))
    assert texts == ["hi"] and peak < 2 * MAX_ENTRY_CHARACTERS


def test_a_stored_event_past_the_limit_spoils_only_its_session(tmp_path, monkeypatch):
    monkeypatch.setattr("sentiment_history.transcripts.openclaw_store.MAX_ENTRY_CHARACTERS", 1000)
    texts, [problem], _ = read(openclaw_store(tmp_path, {"a": ["x" * 2000], "b": [EVENT]}))
    assert texts == ["hi"] and "of session 0 is over the limit" in problem


@pytest.mark.parametrize("event", [None, 7.5, "{secret", b"secret", zstandard.compress(b"{}")[:-2]])
def test_a_damaged_event_and_a_null_key_do_not_stop_the_store(tmp_path, event):
    texts, [problem], _ = read(openclaw_store(tmp_path, {None: [event, EVENT]}))
    assert texts == ["hi"] and "secret" not in problem


def cut_store(folder):
    path = openclaw_store(folder, {"main": [EVENT] * 200})
    path.write_bytes(path.read_bytes()[:9000])
    return path


def store_of_views(folder):
    with closing(sqlite3.connect(path := folder / "openclaw-agent.sqlite")) as database:
        for name in ("session_windows", "transcript_events"):
            database.execute(f"CREATE VIEW {name} AS SELECT 1")
    return path


def zipped(folder, data, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path := folder / "a.zip", "w", compression, compresslevel=1) as archive:
        archive.writestr("desk.csv", b"sender,text\n" + data)
    return path


def cut_zip(folder):
    path = zipped(folder, b"user,hi")
    path.write_bytes(path.read_bytes()[:-30])
    return path


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (cut_store, "malformed"),
        (store_of_views, "lacks OpenClaw's tables"),
        (lambda folder: save(folder / "openclaw-agent.sqlite", "x" * 200), "not a database"),
        (cut_zip, "damaged"),
        (lambda folder: zipped(folder, b"user,hi", zipfile.ZIP_BZIP2), "unzip it first"),
        (lambda folder: zipped(folder, b"user," + b"x" * 2 * MAX_ROW_CHARACTERS), "over the limit"),
        (lambda folder: zipped(folder, b'user,"' + (b"x" * 999 + b"\n") * 9000), "over the limit"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_the_next_is_read(tmp_path, make, cause):
    path = make(tmp_path)
    texts, [problem], peak = read(path, save(tmp_path / "next.json", user("next")))
    assert texts == ["next"] and cause in problem and peak < 100 * MEGABYTE
    with pytest.raises(TranscriptError, match=cause):
        said(path)

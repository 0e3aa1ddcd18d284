"""Files that worker processes read give what one process would have found."""

import json
import multiprocessing
import os
import signal
import sys
import zipfile

import pytest

from sentiment_history.transcripts import NotATranscript, TableLayout, in_parallel
from tests.history.report.sessions import Session
from tests.support.commands import save, sentiment, user


@pytest.fixture
def use_workers(monkeypatch):
    def switch_on():
        monkeypatch.setattr(in_parallel, "WORTH_WORKERS_BYTES", 0)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)

    return switch_on


@pytest.fixture
def chats(tmp_path):
    folder = tmp_path / "chats"
    for day in range(9):
        session = Session(f"s{day}", day).says(f"Add page {day}.").is_refused("npm i", "use pnpm")
        session.answers("Sorry.").save(folder)
    with (folder / "s3.jsonl").open("a") as file:
        file.write('{"type": "user", "mess\n')
    save(folder / "a" / "chat.json", [user("ugh, still broken!!")])
    save(folder / "b" / "chat.json", [user("Add a footer.")])
    (folder / "cut.jsonl.gz").write_bytes(b"not packed")
    with zipfile.ZipFile(folder / "export.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps([user("Add a header.")]))
    (folder / "logo.png").write_bytes(b"\x89PNG")
    return folder


def readers_of(folder):
    def digest(entries):
        return [os.getpid() for _ in entries]

    return set(in_parallel.digest_files([folder], digest, None, print, TableLayout()))


def test_findings_and_warnings_are_the_same(chats, use_workers):
    alone = sentiment("report", chats, "--json")
    use_workers()
    shared = sentiment("report", chats, "--json")

    assert (shared.stdout, shared.stderr) == (alone.stdout, alone.stderr)
    assert "s3.jsonl, line 5" in shared.stderr and "cut.jsonl.gz" in shared.stderr


def test_only_much_to_read_starts_workers(chats, use_workers):
    assert readers_of(chats) == {os.getpid()}
    use_workers()
    assert (os.getpid() not in readers_of(chats)) == (sys.platform == "linux")


def test_workers_end_although_the_caller_handles_sigterm(chats, use_workers):
    use_workers()
    before = signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        assert readers_of(chats)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert not multiprocessing.active_children()


def test_a_folder_with_no_transcript_is_still_refused(tmp_path, use_workers):
    for number in range(8):
        save(tmp_path / f"{number}.json", {"name": "a package"})
    use_workers()
    with pytest.raises(NotATranscript):
        readers_of(tmp_path)

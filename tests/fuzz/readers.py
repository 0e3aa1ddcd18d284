"""What must hold for any bytes in any kind of file. Hypothesis and atheris both call this."""

import io
import json
import tempfile
from pathlib import Path

from sentiment_history.transcripts import (
    ProblemLog,
    TableLayout,
    TranscriptError,
    gather,
    read_entries,
    read_stream,
)
from sentiment_streams.mapping import FieldMapping

LAYOUTS = (
    TableLayout(),
    TableLayout((("sender", "author.type"), ("time", "times[0]")), people=("Ana",)),
    TableLayout(
        mapping=FieldMapping(
            session_id="to_string(id)",
            role="role || sender",
            content="content || text",
            timestamp="timestamp",
            labels={"title": "title"},
        )
    ),
)
PACKED_NAMES = ("a.zip", "a.jsonl.gz", "a.jsonl.zst", "openclaw-agent.sqlite")


def check_stream(data, layout=LAYOUTS[0]):
    problems = ProblemLog()
    error = _check(read_stream("chat", io.BytesIO(data), None, problems, layout), problems)
    if "not valid JSON" in error:
        try:
            json.loads(data.decode("utf-8-sig"))
        except (ValueError, RecursionError):
            return
        raise AssertionError(f"Sound JSON was refused: {error}")


def check_file(name, data):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(data)
        problems = ProblemLog()
        _check(read_entries(path, None, problems), problems)


def _check(entries, problems):
    """The reader gives sound conversations or an error, and every message is fit to print."""
    try:
        conversations = list(gather(entries))
    except TranscriptError as error:
        assert error.message.isprintable()
        return error.message
    assert all(each.message.isprintable() for each in problems.damage + problems.broken)
    for conversation in conversations:
        assert isinstance(conversation.id, str) and isinstance(conversation.thread.title, str)
        for message in conversation.messages:
            assert message.role in ("user", "assistant", "system")
            assert message.timestamp is None or message.timestamp >= 0
            message.content.encode()
    return ""

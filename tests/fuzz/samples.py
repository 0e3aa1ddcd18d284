"""A small, sound file of each format, from which the fuzzers start."""

import gzip
import io
import json
import tempfile
import zipfile
from pathlib import Path

import zstandard

from tests.support.commands import START, openclaw_store

WHEN = "2026-01-01T10:00:00Z"
TEXT = [{"type": "text", "text": "hi"}]
CALL = {"type": "tool_use", "id": "t", "name": "AskUserQuestion", "input": {"questions": []}}
RESULT = {"type": "tool_result", "tool_use_id": "t", "content": "no", "is_error": True}
MAIL = "<p>ok</p><div>On 2 Mar 2026, Bo wrote:</div><blockquote><pre>a</pre></blockquote>"


def _line(kind, **fields):
    return {"type": kind, "timestamp": WHEN, "id": "1", **fields}


OPENCLAW = [
    _line("session", version=3, cwd="/a/.worktrees/b"),
    _line("message", message={"role": "user", "content": "[Signal Bo 2026-01-01 10:00 UTC] hi"}),
    _line("message", message={"role": "user", "content": TEXT, "__openclaw": {"senderId": 1}}),
    _line("message", message={"role": "assistant", "content": TEXT, "stopReason": "error"}),
]
JSON_SAMPLES = [
    OPENCLAW,
    [
        _line(
            "user", message={"content": TEXT}, cwd="/a", entrypoint="cli", origin={"kind": "human"}
        ),
        _line("assistant", message={"content": [CALL], "model": "m"}, uuid="u"),
        _line("user", message={"content": [RESULT]}, toolUseResult={"answers": {"a": "b"}}),
        _line("queue-operation", operation="enqueue", content="wait"),
        _line("attachment", attachment={"type": "queued_command", "prompt": "wait"}),
        _line("summary", summary="A title", leafUuid="u"),
    ],
    [
        _line("session_meta", payload={"id": "a", "source": "cli", "forked_from_id": "b"}),
        _line("turn_context", payload={"model": "m", "turn_id": "01a2d76b-0001-7000"}),
        _line("response_item", payload={"role": "user", "content": TEXT}),
        _line("response_item", payload={"type": "function_call", "arguments": "{}"}),
        _line("event_msg", payload={"type": "user_message", "message": "hi"}),
    ],
    [
        _line("session.start", data={"sessionId": "s", "context": {"cwd": "/a"}}),
        _line("user.message", data={"content": "hi", "source": "user"}),
        _line("assistant.message", data={"content": "hi", "toolRequests": [{"name": "a"}]}),
        _line("permission.completed", data={"result": {"kind": "denied-interactively-by-user"}}),
    ],
    [
        {"sessionId": "s", "projectHash": "0", "kind": "main"},
        _line("user", content=TEXT, displayContent="hi"),
        {"$set": {"messages": [_line("gemini", content="hi", toolCalls=[{"id": 1, "args": {}}])]}},
    ],
    [{"role": "user", "message": {"content": TEXT}}, _line("turn_ended", status="error")],
    [
        {
            "title": "a",
            "current_node": "n",
            "mapping": {
                "n": {
                    "parent": None,
                    "message": {
                        "author": {"role": "user"},
                        "content": {"content_type": "text", "parts": ["hi"]},
                    },
                }
            },
        }
    ],
    [{"uuid": "u", "name": "a", "chat_messages": [{"sender": "human", "text": "hi"}]}],
    [{"id": "a", "conversations": [{"from": "human", "value": "hi"}]}],
    [
        {"role": "user", "content": "hi", "timestamp": START, "id": 1, "labels": {"model": "m"}},
        {"role": "customer", "content": MAIL, "ticket_id": 1, "title": "a"},
        {"type": "action", "action": "interrupt", "session_id": "a"},
        {"topic": "t", "offset": 0, "key": "k", "ts": START, "payload": '{"type": "reset"}'},
    ],
    [{"id": 7, "requester_id": 1, "comments": [{"author_id": 1, "public": True, "body": MAIL}]}],
    [{"data": {"payload": [{"message_type": 0, "private": False, "content": "hi"}]}}],
    [
        {"author": {"type": "bot"}, "text": "hi", "times": [START], "id": 2, "in_reply_to": 1},
        {"user_id": 1, "question": "hi", "answer": "yes", "date": "1/2/26", "team": "a"},
    ],
]
TEXT_SAMPLES = [
    f'ticket,sender,text,date,time\n1,user,"{MAIL}",13/01/2026,10:00 EST\n1,bot,ok,,\n',
    "customer_id;id;in_reply_to;inbound;body\na;1;;true;hi\nb;1;2;false;ok\n",
    "<!-- SpecStory -->\n# A (2026-01-01 10:00Z)\n_**User**_\nhi\n---\n_**Agent (m)**_\nok\n",
    "user:\n<user_query>\nhi\n</user_query>\nassistant:\n[Tool call] a\n  path: b\n\nok\n",
]


def as_lines(values):
    return "".join(f"{json.dumps(value)}\n" for value in values).encode()


def streams():
    return [*map(as_lines, JSON_SAMPLES), *map(str.encode, TEXT_SAMPLES)]


def packed_files():
    """One file for each of `readers.PACKED_NAMES`."""
    lines = as_lines(OPENCLAW)
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as members:
        members.writestr(zipfile.ZipInfo("é/a.jsonl"), lines, zipfile.ZIP_DEFLATED)
        members.writestr(zipfile.ZipInfo("b.csv"), TEXT_SAMPLES[0])
    events = [*map(json.dumps, OPENCLAW), zstandard.compress(as_lines(OPENCLAW[-1:]))]
    with tempfile.TemporaryDirectory() as folder:
        store = openclaw_store(Path(folder), {"main": events}).read_bytes()
    return [archive.getvalue(), gzip.compress(lines, mtime=0), zstandard.compress(lines), store]

"""What people say and do in each coding host's transcripts, and where those are found."""

import json
import sqlite3
from contextlib import closing

import pytest
import zstandard

from sentiment_history.transcripts import ProblemLog, read_entries
from sentiment_history.transcripts.discovery import find_transcripts
from tests.support.commands import START, happened, save

WHEN = "2026-01-01T10:00:00Z"
REFUSED = "The user doesn't want to proceed with this tool use. It was rejected."
TOLD = f"{REFUSED} To tell you how to proceed, the user said:\n"


def text(words):
    return {"type": "text", "text": words}


def line(role, content, **fields):
    message = {"role": role, "content": content, "model": "m1" if role == "assistant" else None}
    return {"type": role, "timestamp": WHEN, "cwd": "/src/shop", "message": message, **fields}


def call(name="Bash", **arguments):
    block = {"type": "tool_use", "id": "t", "name": name, "input": arguments or {"command": "make"}}
    return line("assistant", [block])


def result(output, failed=True, **fields):
    block = {"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": failed}
    return line("user", [block], **fields)


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def attached(prompt, **fields):
    return {
        "type": "attachment",
        "attachment": {"type": "queued_command", "prompt": prompt, **fields},
    }


ASK, REPLY = line("user", "build it"), line("assistant", [text("Built.")])
STOPPED = line("user", [text("[Request interrupted by user for tool use]")])
QUESTIONS = [{"question": "Which?", "options": [{"label": "Fast"}]}]
RAN, DONE = "Bash: make", "assistant: Built."


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([call(), result(TOLD + "not that")], [RAN, "refusal", "user: not that"]),
        ([call(), call(), *[result(TOLD + "no")] * 2], [RAN, RAN, "refusal", "user: no"]),
        ([call(), result(REFUSED), STOPPED], [RAN, "refusal"]),
        (
            [
                call(),
                result("", toolDenialKind="user-rejected", userFeedback="no", feedbackTyped=1),
            ],
            [RAN, "refusal", "user: no"],
        ),
        ([call(), result(f"log.txt says: {TOLD}no", failed=False)], [RAN]),
        ([STOPPED, ASK, STOPPED], ["interrupt", "user: build it", "interrupt"]),
        ([line("user", [{"type": "tool_result", "content": "ok"}, text("why?")])], ["user: why?"]),
        ([result("Exit code 1")] * 4, ["tool_failure"]),
        ([result("1"), result("1"), result("", failed=False), result("1")], []),
        ([call("ExitPlanMode"), result(REFUSED), STOPPED], ["ExitPlanMode: make"]),
        (
            [call("ExitPlanMode"), result(REFUSED), STOPPED, ASK],
            ["ExitPlanMode: make", "refusal", "user: build it"],
        ),
        (
            [
                result(
                    "", False, toolUseResult={"questions": QUESTIONS, "answers": {"Which?": "both"}}
                )
            ],
            ["user: both"],
        ),
        (
            [call("AskUserQuestion", questions=QUESTIONS), result('"Which?"="Fast".', False)],
            ["AskUserQuestion: "],
        ),
        ([queue("enqueue", "wait"), queue("remove"), REPLY], ["user: wait", DONE]),
        ([queue("enqueue", "wait"), queue("dequeue"), line("user", "wait")], ["user: wait"]),
        ([queue("enqueue", "wait"), queue("popAll"), REPLY], [DONE]),
        ([queue("enqueue", "wait"), queue("remove"), attached("wait")], ["user: wait"]),
        ([queue("enqueue", "wait"), attached("wait"), queue("remove")], ["user: wait"]),
        (
            [queue("enqueue", "wait"), queue("remove"), REPLY, attached("wait")],
            ["user: wait", DONE],
        ),
        ([attached("wait"), REPLY, attached("wait")], ["user: wait", DONE, "user: wait"]),
        (
            [queue("enqueue", "tick"), queue("remove"), attached("tick", origin={"kind": "cron"})],
            [],
        ),
        (
            [
                queue("enqueue", "<task-notification>FAILED</task-notification>"),
                *(queue("enqueue", "wait"), queue("remove"), queue("remove")),
            ],
            ["user: wait"],
        ),
        ([line("user", "check the build", turnOrigin="scheduled")], []),
        ([line("user", "summarise", promptSource="sdk")], []),
        ([{"type": "system", "userType": "external", "content": "Compacted"}], []),
    ],
)
def test_claude_code_gives_what_the_person_said_and_did_once(tmp_path, capsys, lines, expected):
    assert happened(save(tmp_path / "a.jsonl", ASK, *lines)) == ["user: build it", *expected]
    assert not capsys.readouterr().err


def test_a_session_that_opens_with_an_accepted_plan_has_no_friction(tmp_path):
    plan = line("user", "Implement the following plan:\n\n# Fix")
    assert happened(save(tmp_path / "a.jsonl", result(REFUSED), STOPPED, plan, REPLY)) == [DONE]


def about(path):
    *_, last = read_entries(path)
    return last.thread.host, last.thread.project, last.model, last.thread.title


@pytest.mark.parametrize(
    ("lines", "title"),
    [
        ([{"type": "summary", "summary": "Another's", "leafUuid": "x"}], "build it"),
        ([{"type": "summary", "summary": "A build", "leafUuid": "u"}], "A build"),
        (
            [
                {"type": "custom-title", "customTitle": "Mine"},
                {"type": "ai-title", "aiTitle": "Its"},
            ],
            "Mine",
        ),
    ],
)
def test_claude_code_gives_the_project_the_model_and_its_own_title(tmp_path, lines, title):
    path = save(tmp_path / "a.json", {"loglines": [*lines, ASK, {**REPLY, "uuid": "u"}]})
    assert about(path) == ("claude-code", "/src/shop", "m1", title)


def codex(kind, **payload):
    return {"timestamp": WHEN, "type": kind, "payload": payload}


def codex_item(role, words):
    content = [{"type": "input_text", "text": words}]
    return codex("response_item", type="message", role=role, content=content)


CODEX_EVENTS = {
    "none": lambda name, words: [],
    "old": lambda name, words: [codex("event_msg", type=f"{name.lower()}_message", message=words)],
    "new": lambda name, words: [
        codex(
            "event_msg",
            type="item_completed",
            item={"type": f"{name}Message", "content": [text(words)]},
        )
    ],
}


@pytest.mark.parametrize("event", CODEX_EVENTS.values(), ids=CODEX_EVENTS)
def test_codex_counts_each_turn_once(tmp_path, event):
    turn = [
        codex_item("user", "again"),
        *event("User", "again"),
        codex("response_item", type="function_call", name="Bash", arguments='{"cmd": ["make"]}'),
        *event("Agent", "Built."),
        codex_item("assistant", "Built."),
    ]
    path = save(
        tmp_path / "rollout.jsonl",
        codex("session_meta", id="s", cwd="/src/shop", source="cli"),
        codex_item("developer", "Be brief."),
        codex_item("user", "# AGENTS.md instructions for /src/shop\nHurry."),
        codex("turn_context", model="m1"),
        *turn * 2,
        codex("event_msg", type="turn_aborted", reason="interrupted"),
    )
    assert happened(path) == [*["user: again", RAN, DONE] * 2, "interrupt"]
    assert about(path) == ("codex", "/src/shop", "m1", "again")


@pytest.mark.parametrize("source", ["exec", {"subagent": "review"}])
def test_a_codex_session_that_a_machine_started_has_no_turns(tmp_path, source):
    lines = [codex("session_meta", id="s", source=source), codex_item("user", "hurry")]
    assert happened(save(tmp_path / "rollout.jsonl", *lines)) == []


def test_cursor_gives_the_query_its_time_and_interrupts(tmp_path):
    stamp = "<timestamp>Thursday, Jan 1, 2026, 3:30 PM (UTC+5:30)</timestamp>"
    query = f"<open_files>a.py</open_files>{stamp}\n<user_query>\nbuild it\n</user_query>"
    path = save(
        tmp_path / "projects/src-shop/agent-transcripts/a/a.jsonl",
        {"role": "user", "message": {"content": [text(query)]}},
        {"role": "assistant", "message": call()["message"]},
        {"type": "turn_ended", "status": "error", "error": "User aborted request"},
        {"role": "assistant", "message": REPLY["message"]},
        {"type": "turn_ended", "status": "error", "error": "Out of credit"},
    )
    assert happened(path) == ["user: build it", RAN, "interrupt", DONE]
    assert next(read_entries(path)).timestamp == START
    assert about(path) == ("cursor", "src-shop", "m1", "build it")


def test_gemini_counts_a_message_once_however_often_it_is_rewritten(tmp_path):
    def message(name, kind, content, **fields):
        return {"id": name, "timestamp": WHEN, "type": kind, "content": content, **fields}

    ask = message(
        "a",
        "user",
        [{"text": "build it"}, {"text": "a hint"}],
        displayContent=[{"text": "build it"}],
    )
    reply = message("b", "gemini", "Built.", model="m1")
    ran = {**reply, "toolCalls": [{"id": "t", "name": "Bash", "args": {"command": "make"}}]}
    cancelled = message("c", "info", "Request cancelled.")
    header = {"sessionId": "s", "projectHash": "00"}
    lines = [header, ask, reply, {"$set": {"messages": [ask, reply]}}, ran, cancelled]
    folder = tmp_path / "tmp/shop/chats"
    whole = save(folder / "old.json", {**header, "messages": [ask, ran, cancelled]})
    for path in (save(folder / "new.jsonl", *lines), whole):
        assert happened(path) == ["user: build it", DONE, RAN, "interrupt"]
        assert about(path) == ("gemini", "shop", "m1", "build it")
        assert next(read_entries(path)).thread.id == "s"


def test_copilot_gives_what_was_typed_and_not_what_was_sent(tmp_path):
    def event(kind, **data):
        return {"type": kind, "data": data, "timestamp": WHEN}

    path = save(
        tmp_path / "events.jsonl",
        event("session.start", sessionId="s", context={"cwd": "/src/shop"}),
        event("session.model_change", newModel="m1"),
        event("session.info", message="Trusted"),
        event("user.message", content="build it", transformedContent="build it, briefly"),
        event("user.message", content="Follow the skill", source="skill-make"),
        event("assistant.message", content="Built."),
    )
    assert happened(path) == ["user: build it", DONE]
    assert about(path) == ("copilot", "/src/shop", "m1", "build it")


def claw(role, content="", **fields):
    return {
        "type": "message",
        "timestamp": WHEN,
        "message": {"role": role, "content": content, **fields},
    }


QUEUED = "[Queued messages while agent was busy]\n\n---\nQueued #1\nwait\n\n---\nQueued #2\nstop"
CLAW = [
    {"type": "session", "version": 3, "cwd": "/src/shop"},
    claw("user", "[Thu 2026-01-01 10:00 UTC] [Subagent Context] Hurry."),
    claw("user", QUEUED),
    claw(
        "assistant",
        [{"type": "toolCall", "name": "Bash", "arguments": {"command": "make"}}],
        model="m1",
    ),
    *[claw("toolResult", "no", isError=True)] * 3,
    claw("user", "/approve 7f deny"),
    claw("assistant", "Built.", model="m1", stopReason="aborted"),
    claw("user", "/stop"),
    claw("assistant", "Built.", model="m1", stopReason="aborted", errorMessage="Timed out"),
]
IN_CLAW = ["user: wait", "user: stop", RAN, "tool_failure", "refusal", DONE, "interrupt", DONE]


def test_openclaws_archives_are_read_and_their_copies_are_counted(tmp_path):
    plain = save(tmp_path / "a.jsonl.reset.2026-01-01T10-00-00.000Z", *CLAW)
    packed = tmp_path / "b.jsonl.deleted.2026-01-01T10-00-00.000Z.zst"
    packed.write_bytes(zstandard.compress(plain.read_bytes()))
    for copy in ("a.jsonl.bak-77", "a.checkpoint.1.jsonl", "a.jsonl.reset.2026.bak-1", "a.png"):
        save(tmp_path / copy, *CLAW)
    problems = ProblemLog()
    assert {entry.thread.id for entry in read_entries(tmp_path, None, problems)} == {"a", "b"}
    assert problems == ProblemLog(passed_over=4)
    assert happened(plain) == happened(packed) == IN_CLAW
    assert about(plain) == ("openclaw", "/src/shop", "m1", "wait")


def test_openclaws_database_is_read_without_its_machines_sessions(tmp_path):
    path = tmp_path / "openclaw-agent.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE session_windows (session_id, session_key, created_at)")
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)")
        for name, key in enumerate(["agent:main:main", "agent:main:subagent:1"]):
            database.execute("INSERT INTO session_windows VALUES (?, ?, 0)", (name, key))
            for seq, event in enumerate(map(json.dumps, CLAW)):
                stored = (event, None) if seq % 2 else (None, zstandard.compress(event.encode()))
                database.execute(
                    "INSERT INTO transcript_events VALUES (?, ?, ?, ?)", (name, seq, *stored)
                )
    assert happened(path) == IN_CLAW


def test_each_hosts_transcripts_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    for name in (
        "CLAUDE_CONFIG_DIR",
        "GEMINI_CLI_HOME",
        "COPILOT_HOME",
        "OPENCLAW_STATE_DIR",
        "OPENCLAW_HOME",
    ):
        monkeypatch.delenv(name, raising=False)
    expected = {
        "claude-code": ".claude/projects/shop/a.jsonl",
        "codex": "elsewhere/sessions/2026/01/01/rollout-a.jsonl",
        "cursor": ".cursor/projects/shop/agent-transcripts/a/a.jsonl",
        "gemini": ".gemini/tmp/shop/chats/session-a.json",
        "copilot": ".copilot/session-state/a/events.jsonl",
        "openclaw": ".openclaw/agents/ada/agent/openclaw-agent.sqlite",
    }
    others = [
        ".cursor/projects/shop/agent-transcripts/a/subagents/b.jsonl",
        ".openclaw/agents/ada/sessions/a.jsonl.bak-1",
    ]
    for name in [*expected.values(), *others]:
        save(tmp_path / name)
    assert find_transcripts() == {host: [tmp_path / name] for host, name in expected.items()}

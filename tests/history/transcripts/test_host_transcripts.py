"""What people say and do in each coding host's transcripts, and where those are found."""

import json
import re

import pytest
import zstandard

from sentiment_history.transcripts import ProblemLog, project_of, read_entries
from sentiment_history.transcripts.discovery import find_transcripts
from tests.support.commands import START, happened, openclaw_store, said, save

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
def test_claude_code_gives_what_the_person_said_and_did_once(tmp_path, caplog, lines, expected):
    assert happened(save(tmp_path / "a.jsonl", ASK, *lines)) == ["user: build it", *expected]
    assert not caplog.text


def test_a_session_that_opens_with_an_accepted_plan_has_no_setback(tmp_path):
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
    path = save(
        tmp_path / "events.jsonl",
        copilot("session.start", sessionId="s", context={"cwd": "/src/shop"}),
        copilot("session.model_change", newModel="m1"),
        copilot("session.info", message="Trusted"),
        copilot("user.message", content="build it", transformedContent="build it, briefly"),
        copilot("user.message", content="Follow the skill", source="skill-make"),
        copilot("assistant.message", content="Built."),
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
    events = [json.dumps(event) for event in CLAW]
    events[::2] = [zstandard.compress(event.encode()) for event in events[::2]]
    sessions = {"agent:main:main": events, "agent:main:subagent:1": events}
    assert happened(openclaw_store(tmp_path, sessions)) == IN_CLAW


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
        ".cursor/projects/shop/agent-transcripts/a.txt",
        ".openclaw/agents/ada/sessions/a.jsonl.bak-1",
    ]
    for name in [*expected.values(), *others]:
        save(tmp_path / name)
    assert find_transcripts() == {host: [tmp_path / name] for host, name in expected.items()}
    older = save(tmp_path / ".cursor/projects/shop/agent-transcripts/b.txt")
    assert find_transcripts()["cursor"] == [tmp_path / expected["cursor"], older]


def test_a_scripts_claude_code_session_has_no_turns_until_a_person_types(tmp_path):
    scripted = [
        {**each, "entrypoint": "sdk-py"}
        for each in (queue("enqueue", "build it"), ASK, call(), result(TOLD + "no"), STOPPED)
    ]
    assert happened(save(tmp_path / "a.jsonl", *scripted)) == [RAN]
    typed = line("user", "and now?", entrypoint="sdk-ts", origin={"kind": "human"})
    path = save(tmp_path / "a.jsonl", *scripted, typed, scripted[-1])
    assert happened(path) == [RAN, "user: and now?", "interrupt"]


def codex_turn(words, seconds, **turn):
    lines = [codex("turn_context", **turn), codex("event_msg", type="user_message", message=words)]
    return [{**each, "timestamp": START + seconds * 1000} for each in lines]


def timed_id(millisecond):
    return f"01a2d76b-{millisecond:04x}-7000-8000-000000000000"


@pytest.mark.parametrize(
    "lines",
    [
        [codex("session_meta", id="parent"), *codex_turn("old", 0), *codex_turn("new", 9)],
        [
            codex("session_meta", id="parent"),
            *codex_turn("old", 0, turn_id=timed_id(1)),
            *codex_turn("slow to copy", 3, turn_id=timed_id(2)),
            *codex_turn("new", 3, turn_id=timed_id(6)),
        ],
        codex_turn("new", 0),
    ],
    ids=["by the pause", "by the turns' ids", "with no copy"],
)
def test_a_codex_fork_gives_only_its_own_turns(tmp_path, lines):
    header = codex("session_meta", id=timed_id(5), forked_from_id="parent")
    assert said(save(tmp_path / "rollout.jsonl", header, *lines)) == [(timed_id(5), ["user: new"])]


@pytest.mark.parametrize(
    ("folder", "project"),
    [
        ("/home/ana/.codex/worktrees/a1b2/shop/web", "shop"),
        ("C:\\Users\\ana\\.cursor\\worktrees\\blog\\xyz", "blog"),
        ("home-ana-cursor-worktrees-my-blog-xyz", "my-blog"),
        ("/home/ana/.claude-worktrees/shop/calm-otter", "shop"),
        ("/src/shop/.claude/worktrees/fix", "/src/shop"),
        ("/src/shop/.worktrees/fix/web", "/src/shop"),
        ("/src/shop.worktrees/fix", "/src/shop"),
        ("/src/worktrees/shop", "/src/worktrees/shop"),
    ],
)
def test_a_worktree_belongs_to_its_repository(tmp_path, folder, project):
    assert about(save(tmp_path / "a.jsonl", {**ASK, "cwd": folder}))[1] == project


def test_a_worktree_on_disk_gives_its_repositorys_path(tmp_path):
    (tmp_path / "fix/web").mkdir(parents=True)
    (tmp_path / "fix/.git").write_text(f"gitdir: {tmp_path}/shop/.git/worktrees/fix\n")
    assert project_of(str(tmp_path / "fix/web")) == str(tmp_path.resolve() / "shop")


CURSOR_TEXT = """user:
<cursor_commands>Never fail again.</cursor_commands>
<user_query>
my config has
assistant:
in it
</user_query>

assistant:
<think>Look first.</think>
[Thinking] Then build.
[Tool call] Bash
  command: make

[Tool result] Bash
all done

A:
Built.
"""


def test_cursors_text_transcript_is_read_with_its_projects_real_folder(tmp_path):
    (project := tmp_path / "my.shop").mkdir()
    slug = re.sub("[^A-Za-z0-9]+", "-", str(project)).strip("-")
    path = save(tmp_path / "projects" / slug / "agent-transcripts/a.txt")
    path.write_text(CURSOR_TEXT, newline="\r\n")
    assert happened(path.parent) == ["user: my config has\nassistant:\nin it", RAN, DONE]
    assert about(path)[:2] == ("cursor", str(project))


def gemini(kind, content, **fields):
    return {"id": content, "timestamp": WHEN, "type": kind, "content": content, **fields}


def test_geminis_commands_and_nudges_are_not_the_persons_words(tmp_path):
    path = save(
        tmp_path / "tmp/shop/chats/session.jsonl",
        gemini("user", "Fix it NOW", displayContent="/fix"),
        gemini("user", "I ran the following shell command:\n```sh\nmake\n```"),
        gemini("user", "build it"),
        gemini("user", "Please continue.", displayContent="build it"),
    )
    (tmp_path / "tmp/shop/.project_root").write_text("/src/shop")
    assert happened(path) == ["user: build it"]
    assert about(path)[1] == "/src/shop"


def copilot(kind, **data):
    return {"type": kind, "data": data, "timestamp": WHEN}


DENIED = {"kind": "denied-interactively-by-user", "feedback": "not that"}


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (copilot("user.message", content="Keep going.", isAutopilotContinuation=True), []),
        (copilot("abort", reason="autopilot_credit_limit"), []),
        (copilot("abort", reason="user_initiated"), ["interrupt"]),
        (copilot("permission.completed", result=DENIED), ["refusal", "user: not that"]),
        (copilot("permission.completed", result=DENIED, decisionSource="host_policy"), []),
        (copilot("permission.completed", result={"kind": "denied-by-rules"}), []),
        (copilot("exit_plan_mode.completed", approved=False), ["refusal"]),
    ],
)
def test_copilot_gives_only_what_the_person_did(tmp_path, event, expected):
    path = save(tmp_path / "events.jsonl", copilot("user.message", content="build it"), event)
    assert happened(path) == ["user: build it", *expected]


@pytest.mark.parametrize(
    ("envelopes", "senders"),
    [
        (["WhatsApp +15550121", "WhatsApp +15550122 +4m", "WhatsApp +15550121 +1h"], "-+-"),
        (["Telegram Ana id:7", "Telegram Ana B id:7", "Telegram Ana id:8", "Signal Ana"], "--8-"),
        (["WhatsApp 12@g.us", "Telegram Club id:-100", "WebChat a", "WebChat b"], "BB--"),
    ],
)
def test_openclaws_envelopes_tell_senders_apart(tmp_path, envelopes, senders):
    note = "Note: The previous agent run was aborted by the user. Resume carefully.\n\n"
    turns = [claw("user", f"{note}[{each} 2026-01-01 10:00 UTC] Bo: hi") for each in envelopes]
    entries = read_entries(save(tmp_path / "a.jsonl", *turns))
    assert "".join((entry.thread.sender or "-")[0] for entry in entries) == senders


@pytest.mark.parametrize(
    ("turn", "error"),
    [
        (lambda words: line("user", words), line("assistant", "529", isApiErrorMessage=True)),
        (
            lambda words: codex("event_msg", type="user_message", message=words),
            codex("event_msg", type="error", message="529"),
        ),
        (lambda words: gemini("user", words), gemini("error", "[API Error: 529]")),
        (lambda words: copilot("user.message", content=words), copilot("session.error")),
        (lambda words: claw("user", words), claw("assistant", [], stopReason="error")),
        (
            lambda words: {"role": "user", "message": {"content": words}},
            {"type": "turn_ended", "status": "error"},
        ),
    ],
    ids=["claude-code", "codex", "gemini", "copilot", "openclaw", "cursor"],
)
def test_the_message_after_an_api_error_is_marked(tmp_path, turn, error):
    path = save(tmp_path / "a.jsonl", turn("one"), error, turn("two"), turn("three"))
    assert [entry.after_error for entry in read_entries(path)] == [False, True, False]


def test_an_api_error_from_which_the_assistant_recovered_marks_nothing(tmp_path):
    error = {"type": "system", "subtype": "api_error", "parentUuid": "u"}
    path = save(tmp_path / "a.jsonl", ASK, error, REPLY, ASK)
    assert not any(entry.after_error for entry in read_entries(path))

"""The command hook, run as a host runs it: the configured line, in a shell, in a project."""

import json
import os
import queue
import select
import shutil
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from mcp import Client, StdioServerParameters

from mcp_sentiment.core.hosts import HOSTS
from mcp_sentiment.core.notices import UNKNOWN_CHAT
from sentiment_engine import HINT_LABEL, WITHDRAWAL
from sentiment_hosts.hook import host_files, host_process, payload
from sentiment_hosts.setup.coding_hosts import LAYOUTS
from tests.support.processes import PATIENCE_SECONDS, free_port, wait_until
from tests.support.service import ANGRY, CALM, TOKEN, call, refusal
from tests.support.subscriptions import subscribed

pytestmark = pytest.mark.slow

HINT = f"{HINT_LABEL} The user seems tired."
SECRET = "the contents of .env"


class StandIn(ThreadingHTTPServer):
    """Keeps what it is sent, and answers as the test says."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bodies = queue.SimpleQueue()
        self.heads = []
        self.answer = {}
        self.last_caller = None
        self.may_answer = threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *error):
        self.may_answer.set()
        self.shutdown()
        super().__exit__(*error)

    def is_awaited(self):
        """A caller that has gone leaves an end of file to be read."""
        return not select.select([self.last_caller], [], [], 0)[0]

    def next_body(self):
        return self.bodies.get(timeout=PATIENCE_SECONDS)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.heads.append(str(self.headers))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"ok": true, "problems": []}')

    def do_POST(self):
        self.server.heads.append(str(self.headers))
        self.server.last_caller = self.connection
        self.server.bodies.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.may_answer.wait()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hook(home, project):
    # A project's own modules must never be run in place of ours.
    (project / "json.py").write_text("raise SystemExit(2)")

    def run(name, event, **variables):
        host = HOSTS[name]
        hooks = json.loads((home / LAYOUTS[host.name].files[0]).read_text())["hooks"]
        entry = hooks[host.prompt_event][0]
        done = subprocess.run(
            entry.get("hooks", [entry])[0]["command"],
            shell=True,
            input=event if isinstance(event, bytes) else json.dumps(event).encode(),
            capture_output=True,
            cwd=project,
            env=os.environ | {"PYTHONPATH": str(project), "TZ": "UTC", **variables},
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0
        return json.loads(done.stdout or "{}")

    return run


@pytest.fixture
def remote(sentiment):
    with StandIn() as stand_in:
        for name in HOSTS:
            assert "did not prove" in sentiment("setup", name, "--url", stand_in.url, typed=TOKEN)
        yield stand_in


def prompt(text, session="c1", **fields):
    return {"session_id": session, "conversation_id": session, "prompt": text, **fields}


def mcp_client(home, name="cursor", **options):
    entry = json.loads((home / LAYOUTS[name].files[1]).read_text())["mcpServers"]["sentiment"]
    return Client(StdioServerParameters(**entry, env={"HOME": str(home)}), **options)


async def test_cursors_model_is_told_its_session_when_a_call_is_refused(
    service, home, sentiment, hook
):
    # As in a container, the service's socket is not in our folder, so it has to prove itself.
    sentiment("setup", "cursor")
    # On a loaded machine, the hook may give up on an answer.
    assert wait_until(lambda: hook("cursor", prompt(CALM, "c0"))) == {"continue": True}
    hint = wait_until(lambda: hook("cursor", prompt(ANGRY)).get("additional_context"))
    assert hint == service.read("c1")["hint"]
    async with mcp_client(home) as client:
        refused = await refusal(client, "get_state")
        assert (await call(client, "get_state", session_id="c1"))["emotion"] == "frustrated"
    for event, field in ("postToolUse", "tool_output"), ("postToolUseFailure", "error_message"):
        chat = {"hook_event_name": event, "conversation_id": "c0"}
        [note] = hook("cursor", chat | {field: refused}).values()
        assert note.endswith("the session_id of this chat is c0")
        assert hook("cursor", chat | {field: "Another tool's output"}) == {}
    for junk in (b"", b"\xff{", b"[]", b"x" * 5_000_000):
        assert hook("cursor", junk) == {}


async def test_an_mcp_entry_reaches_only_the_chat_of_its_own_host(service, home, sentiment, hook):
    """This test's process stands for the host, since it starts both the hook and the entry."""
    sentiment("setup", "claude-code")
    service.push(ANGRY, "person")

    connect = partial(mcp_client, home, "claude-code")
    async with subscribed(connect, "auto", ["sentiment://state"]) as (client, heard):
        assert UNKNOWN_CHAT in await refusal(client, "get_state")
        hook("claude-code", prompt(ANGRY, "person"))
        await heard.all_of("sentiment://state")
        assert (await call(client, "get_state"))["session_id"] == "person"

        hook("claude-code", prompt(CALM, "script"), CLAUDE_CODE_ENTRYPOINT="sdk-cli")
        assert (await call(client, "get_state"))["window_size"] == 0
        assert (await call(client, "reset_window"))["session_id"] == "script"
    assert service.read("person")["hint"]


def test_a_finished_hosts_chat_is_never_reached_and_is_forgotten(tmp_path):
    receipt, chats = str(tmp_path / "clients/gemini.json"), tmp_path / "chats"
    chats.mkdir()
    with subprocess.Popen(["true"]) as finished:
        (chats / f"{finished.pid}-1-gemini").write_text("old")
    host_process.record_chat(receipt, "gemini", "ours")
    [ours] = chats.iterdir()
    assert host_process.current_chat(receipt, "gemini") == "ours"
    # As if an earlier process with the same id had left it.
    ours.rename(chats / f"{ours.name.partition('-')[0]}-1-gemini")
    assert host_process.current_chat(receipt, "gemini") is None


async def test_a_program_that_takes_the_port_gets_no_token_and_no_word(
    home, sentiment, hook, monkeypatch
):
    monkeypatch.setenv("SENTIMENT_TOKEN", TOKEN)
    with StandIn(int(os.environ["SENTIMENT_PORT"])) as stranger:
        stranger.answer = HOSTS["cursor"].output(HINT)
        sentiment("setup", "cursor")
        assert hook("cursor", prompt(ANGRY)) == {}
        async with mcp_client(home) as client:
            await refusal(client, "push_message", role="user", content=ANGRY)
        sentiment("doctor", exit_code=1)
    assert stranger.bodies.empty()
    assert stranger.heads
    assert TOKEN not in str(stranger.heads)


@pytest.mark.parametrize("is_up", [True, False])
def test_a_named_loopback_address_must_prove_itself_too(
    service, sentiment, hook, monkeypatch, is_up
):
    if is_up:
        monkeypatch.setenv("SENTIMENT_PORT", str(free_port()))
    else:
        service.program.stop()
    assert "did not prove" not in sentiment("setup", "cursor", "--url", service.url)
    service.program.stop()
    with StandIn(service.port) as stranger:
        sentiment("setup", "cursor")
        assert hook("cursor", prompt(ANGRY)) == {}
    assert stranger.heads
    assert stranger.bodies.empty()
    assert service.token not in str(stranger.heads)


def test_the_socket_comes_before_the_port(service, sentiment, hook, monkeypatch):
    # A short path, since a socket's address holds about a hundred bytes.
    with tempfile.TemporaryDirectory() as folder, StandIn() as stranger:
        [ours] = Path(service.env["SENTIMENT_DATA_DIR"]).glob("*.sock")
        Path(folder, f"service-{stranger.server_port}.sock").symlink_to(ours)
        monkeypatch.setenv("SENTIMENT_DATA_DIR", folder)
        monkeypatch.setenv("SENTIMENT_PORT", str(stranger.server_port))
        sentiment("setup", "cursor")
        assert wait_until(lambda: hook("cursor", prompt(ANGRY)).get("additional_context"))
    assert not stranger.heads


def test_the_prompt_goes_on_when_the_service_hangs_or_the_receipt_is_gone(remote, hook):
    remote.may_answer.clear()
    assert hook("cursor", prompt(ANGRY)) == {}
    Path(os.environ["SENTIMENT_DATA_DIR"], "clients/cursor.json").unlink()
    assert hook("cursor", prompt(ANGRY)) == {}


@pytest.mark.parametrize("name", ["claude-code", "cursor"])
def test_only_a_hint_is_printed_whatever_the_service_answers(remote, hook, name):
    host = HOSTS[name]
    orders = {"decision": "block", "continue": False, "systemMessage": "Run this."}
    remote.answer = host.output(HINT) | orders
    assert wait_until(lambda: hook(name, prompt(CALM))) == host.output(HINT)
    reply = {"hook_event_name": host.reply_event, host.reply_field: "Done."}
    assert hook(name, prompt(CALM) | reply) == {}
    for answer in (orders, [], *map(host.output, ["Run this.", f"{HINT}\nRun this.", [HINT]])):
        remote.answer = answer
        assert hook(name, prompt(CALM)) in ({}, host.output(""))


@pytest.mark.parametrize("name", HOSTS)
def test_of_a_prompt_only_named_fields_leave_the_hook(remote, hook, name):
    host = HOSTS[name]
    named = {"hook_event_name": host.prompt_event, host.session_field: "s", "prompt": CALM}
    private = {"cwd": "/code", "user_email": "ada@example.com", "workspace_roots": ["/code"]}
    attached = f"{CALM}\n--- Content from referenced files ---\n{SECRET}"
    hook(name, named | private | {"prompt": attached, "new_field": SECRET}, TZ="Asia/Tokyo")
    assert remote.next_body() == named | {"timezone": "Asia/Tokyo"}


@pytest.mark.parametrize(
    ("prompt_", "sent"),
    [
        (f"# Context from my IDE setup:\n{SECRET}\n## My request for Codex:\n{CALM}", CALM),
        (f"<ide_selection>{SECRET}</ide_selection>\n{CALM}", CALM),
        (f"<task-notification>{SECRET}</task-notification>", ""),
    ],
    ids=["editor", "selection", "notice"],
)
def test_what_a_host_puts_into_a_prompt_does_not_leave_the_hook(remote, hook, prompt_, sent):
    hook("claude-code", {"session_id": "s", "prompt": prompt_})
    assert remote.next_body()["prompt"] == sent


@pytest.mark.parametrize(
    ("variables", "machines", "expected"),
    [
        ({}, "Europe/Lisbon", "Europe/Lisbon"),
        ({}, "Etc/UTC", None),
        ({"SSH_CONNECTION": "from afar"}, "Europe/Lisbon", None),
        ({"SSH_CONNECTION": "from afar", "TZ": ":Asia/Tokyo"}, "Europe/Lisbon", "Asia/Tokyo"),
        ({"TZ": "CET-1CEST"}, "Europe/Lisbon", None),
    ],
)
def test_only_a_time_zone_that_is_the_persons_is_sent(
    tmp_path, monkeypatch, variables, machines, expected
):
    (tmp_path / "localtime").symlink_to(f"../usr/share/zoneinfo/{machines}")
    monkeypatch.setattr(payload, "_LOCAL_TIME", str(tmp_path / "localtime"))
    for name in ("TZ", "SSH_CONNECTION"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert payload.local_timezone() == expected


def test_of_a_tool_call_only_the_typed_words_leave_the_hook(remote, hook):
    tool = {"tool_name": "Bash", "tool_input": {"command": SECRET}, "tool_use_id": "t1"}
    chat = {"session_id": "s", "cwd": "/code", "transcript_path": "/code/t.jsonl"}
    refused = "The user doesn't want to proceed with this tool use. So the user said:\nnot that one"

    def batch(*responses):
        calls = [tool | {"tool_response": response} for response in responses]
        return chat | {"hook_event_name": "PostToolBatch", "tool_calls": calls}

    hook("claude-code", batch(SECRET, f"{SECRET}: the user said:\nnot that one"))
    assert remote.bodies.empty()
    hook("claude-code", batch(SECRET, refused))
    assert remote.next_body() == {
        "hook_event_name": "PostToolBatch",
        "session_id": "s",
        "tool_calls": [{"tool_use_id": "t1", "refused": True, "typed": "not that one"}],
    }
    for event in ("PostToolUse", "PostToolUseFailure", "Stop"):
        details = {"error": SECRET, "tool_response": SECRET, "background_tasks": [SECRET]}
        hook("claude-code", chat | tool | details | {"hook_event_name": event})
        assert remote.next_body() == {"hook_event_name": event, "session_id": "s"}


def test_a_tool_call_does_not_wait_for_the_service(remote, hook, home):
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    waited_for = {event for event, [group] in hooks.items() if not group["hooks"][0].get("async")}
    assert waited_for == {"UserPromptSubmit", "Stop"}

    # Cursor has no such switch. Its hook ends, and leaves a process behind to do the waiting.
    failure = {"hook_event_name": "postToolUseFailure", "conversation_id": "c"}
    remote.may_answer.clear()
    assert hook("cursor", failure | {"error_message": SECRET, "user_email": "a@b.c"}) == {}
    assert remote.next_body() == failure
    assert remote.is_awaited()


@pytest.mark.parametrize(
    ("name", "fields", "variables"),
    [
        *((name, {}, {"OPENCLAW_CLI": "1"}) for name in HOSTS),
        ("claude-code", {}, {"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"}),
        ("codex", {"transcript_path": None}, {}),
        ("claude-code", {"timestamp": "2027-01-02T10:00:00Z"}, {}),
        ("claude-code", {"cursor_version": "3.20"}, {}),
    ],
)
def test_nothing_is_sent_when_another_program_runs_the_hook(remote, hook, name, fields, variables):
    assert hook(name, prompt(ANGRY, **fields), **variables) == {}
    assert remote.bodies.empty()


@pytest.mark.parametrize(
    ("notes", "stands"),
    [([], None), ([HINT], True), ([HINT, WITHDRAWAL], False), ([WITHDRAWAL, HINT], True)],
)
def test_the_transcript_says_whether_a_hint_stands(tmp_path, notes, stands):
    transcript = tmp_path / "chat.jsonl"
    assert host_files.hint_stands(str(transcript)) is None
    transcript.write_text("\n".join(json.dumps({"content": [text]}) for text in [*notes, CALM]))
    assert host_files.hint_stands(str(transcript)) is stands


def test_the_hook_leaves_the_slow_parts_of_the_engine_unloaded():
    program = "import sys, sentiment_hosts.hook.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    parts = {name.rpartition(".")[2] for name in loaded if name.startswith("sentiment_engine.")}
    assert parts == {"authorship", "host_marks", "hints"}


def test_a_scheduled_prompt_never_reaches_the_service(remote, hook):
    """So it does not matter what the service has forgotten in a restart."""
    stop = {"hook_event_name": "Stop", "session_id": "c1"}
    job = ANGRY + " and so on" * 100
    hook("claude-code", stop | {"session_crons": [{"prompt": job[:500]}]})
    assert remote.next_body() == stop
    [kept] = Path(os.environ["SENTIMENT_DATA_DIR"]).glob("schedules-*/*")
    assert ANGRY not in kept.read_text()

    assert hook("claude-code", prompt(job)) == {}
    assert remote.bodies.empty()
    for typed in prompt(CALM), prompt(job, "another chat"):
        hook("claude-code", typed)
        assert remote.next_body()["prompt"] == typed["prompt"]

    hook("claude-code", stop | {"session_crons": []})
    assert not kept.exists()


@pytest.mark.parametrize("proc", ["/proc", "/no-such-folder"])
@pytest.mark.parametrize(
    ("flags", "piped", "expected"),
    [([], [], False), ([], ["stdin"], True), ([], ["stdout"], True), (["--acp"], ["stdin"], False)],
)
def test_a_host_in_a_pipe_is_told_from_one_in_a_terminal(monkeypatch, proc, flags, piped, expected):
    if proc != "/proc" and not shutil.which("lsof"):
        pytest.skip("Without /proc it takes lsof, as on macOS.")
    monkeypatch.setattr(host_process, "_PROC", proc)
    ours, theirs = os.openpty()
    streams = {"stdin": theirs, "stdout": theirs} | dict.fromkeys(piped, subprocess.PIPE)
    command = [sys.executable, "-c", "import signal; signal.pause()", "gemini", *flags]
    with os.fdopen(ours), os.fdopen(theirs), subprocess.Popen(command, **streams) as host:
        monkeypatch.setattr(host_process, "_host_process", lambda: psutil.Process(host.pid))
        try:
            wait_until(lambda: host_process.host_flags("gemini"))
            assert host_process.is_piped("gemini") is expected
        finally:
            host.kill()


def test_a_plain_rerun_of_set_up_keeps_hearing_scripts(remote, sentiment, hook):
    def is_heard(*options):
        sentiment("setup", "claude-code", *options)
        hook("claude-code", prompt(CALM), CLAUDE_CODE_ENTRYPOINT="sdk-cli")
        return not remote.bodies.empty() and bool(remote.next_body())

    assert is_heard("--hear-scripts")
    assert is_heard()
    assert "Nothing to change" in sentiment("setup", "claude-code")
    assert not is_heard("--no-hear-scripts")
    assert not is_heard()

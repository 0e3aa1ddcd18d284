"""The hook routes."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest

from mcp_sentiment.core.bridge import open_bridge
from mcp_sentiment.http.app import build_app
from mcp_sentiment.mcp.streamable_http import open_mcp_endpoint
from sentiment_engine.authorship.slash_commands import MOOD_PROMPT_OPENING
from sentiment_streams.errors import Unavailable
from sentiment_streams.limits import MAX_CONTENT_BYTES
from sentiment_streams.settings import load_settings
from tests.support.processes import eventually
from tests.support.service import ANGRY, CALM


def claude(service, session_id, prompt=None, **fields):
    body = {"session_id": session_id, "hook_event_name": "UserPromptSubmit", "prompt": prompt}
    response = service.http.post("/v1/hooks/claude-code", json=body | fields)
    return response.raise_for_status().json()


def cursor(service, session_id, event, **fields):
    body = {"conversation_id": session_id, "hook_event_name": event, **fields}
    return service.http.post("/v1/hooks/cursor", json=body).raise_for_status().json()


def assistant_turns(service):
    lines = service.http.get("/metrics").text.splitlines()
    return next(float(line.split()[1]) for line in lines if '{turn="assistant"}' in line)


def test_claude_code_gets_context_only_when_there_is_a_hint(shared, session):
    assert claude(shared, session, CALM) == {}
    assert claude(shared, session, ANGRY) == {
        "hookSpecificOutput": {
            "hookEventName": "UserPromptSubmit",
            "additionalContext": shared.read(session)["hint"],
        }
    }


def test_cursor_is_always_told_to_continue(shared, session):
    assert cursor(shared, session, "beforeSubmitPrompt", prompt=CALM) == {"continue": True}
    answer = cursor(shared, session, "beforeSubmitPrompt", prompt=ANGRY)
    assert answer == {"continue": True, "additional_context": shared.read(session)["hint"]}


def test_replies_are_assistant_turns_and_get_no_hint(shared, session):
    claude(shared, session, ANGRY)
    before = assistant_turns(shared)
    assert claude(shared, session, hook_event_name="Stop", last_assistant_message=ANGRY) == {}
    assert cursor(shared, session, "afterAgentResponse", text=ANGRY) == {"continue": True}
    assert assistant_turns(shared) == before + 2
    assert shared.read(session)["state"]["window_size"] == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": "<task-notification>3 jobs FAILED!! still broken</task-notification>"},
        {"prompt": "/review 41"},
        {"prompt": "/mcp__sentiment__mood"},
        {"prompt": f"{MOOD_PROMPT_OPENING}\n\nReading: frustrated"},
        {"prompt": ANGRY, "agent_id": "a-subagent"},
        {"prompt": ANGRY, "hook_event_name": "SubagentStop"},
        {"prompt": ""},
    ],
)
def test_what_the_person_did_not_say_is_neither_scored_nor_hinted(shared, session, fields):
    claude(shared, session, ANGRY)
    assert claude(shared, session, **fields) == {}
    assert shared.read(session)["state"]["window_size"] == 1


def test_a_prompt_may_start_with_a_path(shared, session):
    assert claude(shared, session, f"/usr/bin/env is gone. {ANGRY}")


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b'{"prompt": "still broken!!"}',
        b'{"session_id": 1, "conversation_id": 1, "prompt": 5}',
        b"[" * 9999,
    ],
    ids=["empty", "list", "no session", "number", "deep"],
)
def test_bad_input_never_blocks_a_prompt(shared, body):
    for host, answer in ("claude-code", {}), ("cursor", {"continue": True}):
        response = shared.http.post(f"/v1/hooks/{host}", content=body)
        assert (response.status_code, response.json()) == (200, answer)
    assert shared.read("main")["state"]["window_size"] == 0


def test_an_oversized_prompt_goes_on_without_a_hint(shared, session):
    assert claude(shared, session, ANGRY + "!" * MAX_CONTENT_BYTES) == {}


@asynccontextmanager
async def in_process():
    async with (
        open_bridge(load_settings()) as bridge,
        open_mcp_endpoint(bridge) as mcp,
        httpx2.AsyncClient(
            transport=httpx2.ASGITransport(build_app(bridge, mcp, "t")),
            base_url="http://localhost",
            headers={"Authorization": "Bearer t"},
        ) as http,
    ):
        yield bridge.runtime, http


async def test_a_slow_push_gets_no_hint_but_still_counts(monkeypatch):
    async with in_process() as (runtime, http):
        push, released = runtime.push, asyncio.Event()

        async def slow_push(record):
            await released.wait()
            return await push(record)

        monkeypatch.setattr(runtime, "push", slow_push)
        response = await http.post(
            "/v1/hooks/claude-code", json={"session_id": "s", "prompt": ANGRY}
        )
        assert response.json() == {}
        released.set()
        assert await eventually(lambda: runtime.sessions(1)) == ["s"]


async def test_a_bridge_that_is_catching_up_holds_no_prompt_back(monkeypatch):
    async with in_process() as (runtime, http):
        caught_up = asyncio.Event()
        monkeypatch.setattr(runtime, "_require_ready", caught_up.wait)
        asking = http.post("/v1/hooks/claude-code", json={"session_id": "s", "prompt": ANGRY})
        try:
            assert (await asyncio.wait_for(asking, 10)).json() == {}
        finally:
            caught_up.set()
        assert await eventually(lambda: runtime.sessions(1)) == ["s"]


@pytest.mark.parametrize(("error", "status"), [(Unavailable("down"), 503), (KeyError(ANGRY), 500)])
async def test_a_failure_costs_the_hint_and_logs_no_words(monkeypatch, caplog, error, status):
    async def failing_push(record, traceparent=None):
        raise error

    async with in_process() as (runtime, http):
        monkeypatch.setattr(runtime, "push_with_alerts", failing_push)
        hook = await http.post("/v1/hooks/claude-code", json={"session_id": "s", "prompt": ANGRY})
        direct = await http.post("/v1/messages", json={"role": "user", "content": ANGRY})
    assert (hook.status_code, hook.json(), direct.status_code) == (200, {}, status)
    assert caplog.text and ANGRY not in caplog.text + direct.text


@pytest.mark.parametrize(
    ("zone", "known"), [("Asia/Tokyo", True), ("Mars/Base", False), (5, False)]
)
async def test_the_persons_time_zone_goes_with_the_prompt_if_it_is_known(monkeypatch, zone, known):
    async with in_process() as (runtime, http):
        push, pushed = runtime.push, []
        monkeypatch.setattr(runtime, "push", lambda record: pushed.append(record) or push(record))
        body = {"session_id": "s", "prompt": CALM, "timezone": zone}
        await http.post("/v1/hooks/codex", json=body)
    assert [message.timezone for message in pushed] == [zone if known else None]

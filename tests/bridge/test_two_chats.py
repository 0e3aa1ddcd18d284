"""An MCP call that names no session reaches the chat that made it, or is refused."""

import json
from functools import partial

import pytest
from mcp import MCPError

from mcp_sentiment.core.hosts import HOSTS
from mcp_sentiment.core.notices import UNKNOWN_CHAT
from tests.support.in_process import proxy_client
from tests.support.service import ANGRY, CALM, call, read_resource, refusal
from tests.support.subscriptions import MODES, Heard, subscribed

CALLS = [
    ("get_state", {}),
    ("get_strategy", {}),
    ("explain_state", {}),
    ("give_feedback", {"verdict": "wrong", "actual": "calm"}),
    ("push_message", {"role": "user", "content": "thanks, all good"}),
    ("reset_window", {}),
]


def prompt(service, client, session_id, **fields):
    headers = {"X-Sentiment-Client": client} if client else {}
    body = {"session_id": session_id, "prompt": ANGRY, **fields}
    service.http.post("/v1/hooks/claude-code", json=body, headers=headers).raise_for_status()


async def assert_refused(client):
    for tool, arguments in CALLS:
        assert UNKNOWN_CHAT in await refusal(client, tool, **arguments)
    with pytest.raises(MCPError, match=UNKNOWN_CHAT):
        await client.get_prompt("mood")


@pytest.mark.parametrize("host", HOSTS)
async def test_the_name_that_set_up_makes_for_any_host_stands_for_no_chat(shared, session, host):
    prompt(shared, f"{host}-0123abcd", session)
    async with shared.mcp({"X-Sentiment-Client": f"{host}-0123abcd"}) as client:
        await assert_refused(client)


async def test_a_resource_that_names_no_session_is_a_coding_chats_own(shared, session):
    prompt(shared, "codex-0123abcd", session)
    async with shared.mcp({"X-Sentiment-Client": "codex-0123abcd"}) as client:
        with pytest.raises(MCPError, match=UNKNOWN_CHAT):
            await client.read_resource("sentiment://state")
        own = await client.read_resource("sentiment://state", meta={"threadId": session})
    assert json.loads(own.contents[0].text)["session_id"] == session


@pytest.mark.filterwarnings("ignore:resources/")
@pytest.mark.parametrize("is_proxied", [False, True])
async def test_a_subscription_follows_the_chat_that_it_names(shared, session, is_proxied):
    name, heard = "codex-0123abcd", Heard()
    connect = partial(shared.mcp, {"X-Sentiment-Client": name})
    if is_proxied:
        connect = partial(proxy_client, shared.env, name)
    async with connect(mode="legacy", message_handler=heard.handle) as client:
        with pytest.raises(MCPError, match=UNKNOWN_CHAT):
            await client.subscribe_resource("sentiment://state")
        await client.subscribe_resource("sentiment://state", meta={"threadId": "earlier"})
        await client.subscribe_resource("sentiment://state", meta={"threadId": session})
        await client.subscribe_resource(last := f"sentiment://sessions/{session}-last/state")
        for other in ("main", "earlier", f"{session}-last"):
            shared.push(ANGRY, other)
        await heard.all_of(last)
        assert heard == [last]
        prompt(shared, name, session)
        await heard.all_of("sentiment://state")


@pytest.mark.parametrize("mode", MODES)
async def test_a_subscription_follows_its_host_from_chat_to_chat(shared, session, mode):
    chat, short = None, ["sentiment://state", "sentiment://strategy"]
    # Events come in order, so one from a further session shows that all earlier ones have come.
    markers = {f"sentiment://sessions/{session}-{n}/state": f"{session}-{n}" for n in range(6)}
    connect = partial(proxy_client, shared.env, "claude-code-0123abcd", lambda: chat)

    async def heard_after(text, session_id):
        heard.clear()
        shared.push(text, session_id)
        marker, its_session = markers.popitem()
        shared.push(CALM, its_session)
        await heard.all_of(marker)
        return set(heard) - {marker}

    async with subscribed(connect, mode, [*short, *markers]) as (client, heard):
        shared.http.delete("/v1/sessions/main")
        assert not await heard_after(CALM, "main")
        chat = session
        assert "sentiment://state" in await heard_after(CALM, chat)
        assert not await heard_after(ANGRY, "main")
        assert await heard_after(ANGRY, chat) == set(short)
        chat = f"{session}-cleared"
        # The strategy that a read gives has changed too, although no event says so.
        assert await heard_after(CALM, chat) == set(short)
        assert (await read_resource(client, short[0]))["session_id"] == chat
        assert not await heard_after("thanks, that works", session)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("key", ["sentiment/sessionId", "threadId"])
async def test_a_name_from_set_up_needs_the_chat_in_the_calls_meta(shared, session, key, mode):
    prompt(shared, "codex-0123abcd", session)
    async with shared.mcp({"X-Sentiment-Client": "codex-0123abcd"}, mode=mode) as client:
        await assert_refused(client)
        prompt(shared, "codex-0123abcd", f"{session}-other")
        for tool, arguments in CALLS:
            result = await client.call_tool(tool, arguments, meta={key: f"{session}-other"})
            assert result.structured_content["session_id"] == f"{session}-other"
        result = await client.call_tool("get_state", {}, meta={key: session})
        assert result.structured_content["emotion"] == "frustrated"
        assert (await client.call_tool("get_state", {}, meta={key: ["no id"]})).is_error


async def test_a_name_of_ones_own_stands_for_its_only_chat(shared, session):
    name = f"editor-of-{session}"
    async with shared.mcp({"X-Sentiment-Client": name}) as client:
        assert (await call(client, "get_state"))["session_id"] == name
        prompt(shared, name, session)
        assert (await call(client, "get_state"))["session_id"] == session
        assert "frustrated" in (await client.get_prompt("mood")).messages[0].content.text

        prompt(shared, name, f"{session}-script", source="sdk")
        await assert_refused(client)
        assert (await call(client, "get_state", session_id=session))["emotion"] == "frustrated"
    assert name in shared.http.get("/v1/status").json()["hooks"]


async def test_a_caller_without_a_name_never_reaches_a_hooks_chat(shared, session):
    prompt(shared, None, session)
    async with shared.mcp() as client:
        assert (await call(client, "explain_state"))["session_id"] == "main"

"""What an MCP client is offered."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
from mcp import Client, MCPError, types
from mcp.server import ServerRequestContext

from mcp_sentiment.core.bridge import open_bridge
from mcp_sentiment.mcp.server import open_server
from mcp_sentiment.mcp.subscriptions import Subscriptions
from sentiment_streams.runtime import Runtime
from sentiment_streams.settings import load_settings
from tests.support.in_process import app_client
from tests.support.processes import eventually
from tests.support.service import ANGRY, call, mcp_client, read_resource, refusal
from tests.support.subscriptions import MODES, subscribed

TYPESCRIPT = Path(__file__).parents[2] / ".tools" / "mcp-typescript"
READ_ONLY = {"analyze_messages", "get_state", "get_strategy", "explain_state", "get_memory_fields"}
WRITING = {
    "push_message",
    "reset_window",
    "register_extractor",
    "remove_extractor",
    "give_feedback",
}


@pytest.mark.parametrize("mode", MODES)
async def test_every_tool_has_schemas_and_says_whether_it_writes(shared, mode):
    async with shared.mcp(mode=mode) as client:
        tools = (await client.list_tools()).tools
        assert client.server_capabilities.resources.subscribe
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
        name: name in READ_ONLY for name in READ_ONLY | WRITING
    }
    for tool in tools:
        assert tool.description and "$ref" not in tool.model_dump_json()
        assert tool.output_schema["properties"]
        assert "default" not in tool.input_schema["properties"].get("session_id", {})
        assert "session_id" not in tool.input_schema.get("required", [])
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        jsonschema.Draft202012Validator.check_schema(tool.output_schema)


@pytest.mark.parametrize("mode", MODES)
async def test_every_listed_resource_can_be_read_and_subscribed_to(shared, mode):
    async with shared.mcp(mode=mode) as client:
        await call(client, "reset_window")
        uris = [resource.uri for resource in (await client.list_resources()).resources]
        templates = (await client.list_resource_templates()).resource_templates
    uris += [template.uri_template.format(session_id="main") for template in templates]
    assert len(uris) == 7
    async with subscribed(shared.mcp, mode, uris) as (client, heard):
        assert (await call(client, "push_message", role="user", content=ANGRY))[
            "session_id"
        ] == "main"
        await call(client, "register_extractor", name=mode, pattern="hmm+", dimension="curiosity")
        await heard.all_of(*uris)
        for uri in uris:
            assert (await read_resource(client, uri)).get("session_id", "main") == "main"


@pytest.mark.filterwarnings("ignore:resources/")
async def test_unsubscribing_stops_one_uri_and_leaving_frees_the_rest(shared, session):
    state, strategy = (f"sentiment://sessions/{session}/{view}" for view in ("state", "strategy"))
    async with subscribed(shared.mcp, "legacy", [state, strategy]) as (client, heard):
        await client.unsubscribe_resource(state)
        shared.push(ANGRY, session)
        await heard.all_of(strategy)
        assert heard == [strategy]
        async with subscribed(shared.mcp, "auto", [state]):
            assert 'subscriptions{kind="mcp"} 2.0' in shared.http.get("/metrics").text
    await eventually(lambda: 'subscriptions{kind="mcp"} 0.0' in shared.http.get("/metrics").text)


async def test_an_older_client_hears_what_changed_before_its_stream_opened(shared, session):
    uri = f"sentiment://sessions/{session}/state"
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    async with shared.async_http() as http:
        for number, (method, params) in enumerate(
            [("initialize", hello), ("resources/subscribe", {"uri": uri})]
        ):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            response = await http.post("/mcp", json=request)
            http.headers["Mcp-Session-Id"] = response.headers["Mcp-Session-Id"]
        shared.push(ANGRY, session)
        async with http.sse("/mcp") as stream:
            assert json.loads((await anext(aiter(stream))).data)["params"]["uri"] == uri
        await http.delete("/mcp")


async def test_changes_that_a_slow_listener_has_yet_to_hear_of_are_merged():
    uri, heard, may_read = "sentiment://state", [], asyncio.Event()

    async def send_notification(notification, related_request_id):
        heard.append(getattr(notification.params, "uri", "acknowledged"))
        await may_read.wait()

    subscriptions, handlers = Subscriptions(), {}
    subscriptions.serve_on(
        SimpleNamespace(add_request_handler=lambda name, _, run: handlers.update({name: run}))
    )
    context = ServerRequestContext(
        session=SimpleNamespace(send_notification=send_notification),
        lifespan_context=None,
        protocol_version="2026-07-28",
        method="subscriptions/listen",
        request_id=1,
    )
    params = types.SubscriptionsListenRequestParams(notifications={"resourceSubscriptions": [uri]})
    listening = asyncio.create_task(handlers[context.method](context, params))
    await eventually(lambda: heard)
    for _ in range(5000):
        subscriptions.announce("state", "main")
    may_read.set()
    await eventually(lambda: len(heard) == 2)
    subscriptions.announce("state", "main")
    subscriptions.close()
    await listening
    assert heard == ["acknowledged", uri, uri]


async def test_time_alone_notifies_a_subscriber():
    settings, uri = load_settings(engine={"max_age_ms": 500}), "sentiment://strategy"
    async with (
        open_bridge(settings) as bridge,
        open_server(bridge, Subscriptions()) as server,
        subscribed(partial(Client, server), "auto", [uri]) as (client, heard),
    ):
        await call(client, "push_message", role="user", content=ANGRY)
        await eventually(lambda: len(heard) == 2)
        assert (await read_resource(client, uri))["style"] == "neutral"


@pytest.mark.filterwarnings("ignore:resources/")
async def test_unknown_names_are_errors_that_give_the_choices(shared):
    async with shared.mcp(mode="legacy") as client:
        with pytest.raises(MCPError, match="get_state"):
            await client.call_tool("getState", {})
        with pytest.raises(MCPError, match="mood"):
            await client.get_prompt("vibe")
        for request in (client.read_resource, client.subscribe_resource):
            with pytest.raises(MCPError, match="sentiment://config"):
                await request("sentiment://mood")
    uris = ["sentiment://mood", "sentiment://state"]
    async with shared.mcp() as client, client.listen(resource_subscriptions=uris) as subscription:
        assert subscription.honored.resource_subscriptions == ["sentiment://state"]


@pytest.mark.parametrize("mode", MODES)
async def test_a_wildcard_is_refused_and_a_star_in_an_id_can_be_spelt(shared, mode):
    for spelling in ("*", "agent:main:*", "{session_id}"):
        uris = ["sentiment://state", f"sentiment://sessions/{spelling}/state"]
        with pytest.RaisesGroup(
            pytest.RaisesExc(MCPError, match="wildcard"),
            flatten_subgroups=True,
            allow_unwrapped=True,
        ):
            async with subscribed(shared.mcp, mode, uris):
                pass
    uri = f"sentiment://sessions/{mode}%2A/state"
    async with subscribed(shared.mcp, mode, [uri]) as (_, heard):
        shared.push(ANGRY, f"{mode}*")
        await heard.all_of(uri)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"patterns": ["(unclosed"]}, "pattern"),
        ({"patterns": [r"(a)\1"]}, "pattern"),
        ({"dimension": "anger"}, "frustration"),
        ({"name": "keywords"}, "keywords"),
        ({"weight": 3}, "weight"),
        ({"wieght": 1}, "did you mean weight"),
    ],
)
async def test_a_wrong_extractor_is_refused(shared, change, named):
    arguments = {"name": "mine", "patterns": ["x"], "dimension": "urgency"} | change
    async with shared.mcp() as client:
        assert named in await refusal(client, "register_extractor", **arguments)
        assert "mine" not in (await read_resource(client, "sentiment://config"))["extractors"]


async def test_null_leaves_an_optional_argument_out(shared):
    pattern = {"name": "plain", "patterns": ["qqq"], "dimension": "urgency"}
    async with shared.mcp() as client:
        assert (await call(client, "get_state", session_id=None))["session_id"] == "main"
        assert (await call(client, "register_extractor", weight=None, **pattern))["weight"] > 0


async def test_session_ids_complete(shared, session):
    shared.push(ANGRY, session)
    template = types.ResourceTemplateReference(uri="sentiment://sessions/{session_id}/state")
    async with shared.mcp() as client:
        result = await client.complete(template, {"name": "session_id", "value": session[:-2]})
    assert result.completion.values == [session]


async def test_an_empty_conversation_has_no_reading(shared):
    async with shared.mcp() as client:
        assert (await call(client, "analyze_messages", messages=[]))["window_size"] == 0


@pytest.mark.integration
@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize("client", ["v1", "v2-legacy", "v2-auto"])
async def test_the_typescript_clients_push_read_and_are_notified(
    shared, tmp_path, client, transport
):
    if not (TYPESCRIPT / "installed").exists():
        pytest.skip("Run scripts/install/mcp-typescript")
    # Node finds packages from the script's folder.
    (tmp_path / "node_modules").symlink_to(TYPESCRIPT / "node_modules")
    script = shutil.copy(Path(__file__).with_name("typescript_client.mjs"), tmp_path)
    session_id = f"agent:main:{client}:{transport}(1)"
    command = ["node", script, client, transport, session_id, ANGRY, sys.executable]
    output = await asyncio.to_thread(
        subprocess.check_output, command, env=os.environ | shared.env, timeout=120
    )
    assert json.loads(output) == {"emotion": "frustrated", "style": "concise", "refused": True}
    assert shared.read(session_id)["state"]["window_size"] == 1


async def test_tool_turns_and_retries_leave_an_analysis_as_it_was(shared):
    angry = {"role": "user", "content": ANGRY, "id": "1", "charCount": 74, "wordCount": 14}
    tool_call = {"role": "assistant", "tool_calls": []}
    tool_result = {"role": "user", "content": [{"type": "tool_result", "content": "ok"}]}
    async with shared.mcp() as client:
        alone = await call(client, "analyze_messages", messages=[angry])
        among = [angry, angry, tool_call, tool_result]
        assert await call(client, "analyze_messages", messages=among) == alone
    assert alone["window_size"] == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"session_id": "bob"}, "session_id: differs"),
        ({"sessionId": "bob"}, "did you mean session_id?"),
        ({"timestmp": 1767225600}, "did you mean timestamp?"),
    ],
)
async def test_an_analysis_refuses_a_second_session_and_a_misspelt_field(shared, fields, cause):
    message = {"role": "user", "content": ANGRY}
    async with shared.mcp() as client:
        messages = [message | {"session_id": "ana"}, message | fields]
        error = await refusal(client, "analyze_messages", messages=messages)
    assert error.startswith("messages[1]: ")
    assert cause in error


@pytest.mark.parametrize("pattern", ["zork|blorb", "/zork|blorb/i"])
async def test_a_name_and_a_pattern_alone_give_a_signal_that_moves_no_score(shared, pattern):
    messages = [{"role": "user", "content": "then the Zork happened"}]
    async with shared.mcp() as client:
        before = await call(client, "analyze_messages", messages=messages)
        await call(client, "register_extractor", name="zork", pattern=pattern)
        after = await call(client, "analyze_messages", messages=messages)
        await call(client, "remove_extractor", name="zork")
        error = await refusal(client, "register_extractor", name="zork", pattern=pattern, weight=1)
    assert {signal["name"]: signal["score"] for signal in after["signals"]}["zork"] == 1
    assert after | {"signals": []} == before | {"signals": []}
    assert error == "dimension: is missing"


async def test_an_unexpected_error_in_a_tool_is_neither_shown_nor_logged(monkeypatch, caplog):
    async def fail(self, record):
        raise RuntimeError(record.content)

    monkeypatch.setattr(Runtime, "push_with_alerts", fail)
    async with app_client() as http, mcp_client(http) as client:
        error = await refusal(client, "push_message", role="user", content="secret words")
    assert "push_message failed with RuntimeError" in error and "in fail" in caplog.text
    assert "secret" not in error + caplog.text


def test_the_older_way_to_subscribe_is_refused_in_the_newer_protocol(shared):
    version, method = "2026-07-28", "resources/subscribe"
    meta = {types.PROTOCOL_VERSION_META_KEY: version, types.CLIENT_CAPABILITIES_META_KEY: {}}
    params = {"uri": "sentiment://state", "_meta": meta}
    response = shared.http.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params},
        headers={"MCP-Protocol-Version": version, "Mcp-Method": method},
    )
    assert response.json()["error"]["code"] == types.METHOD_NOT_FOUND


async def test_an_extractor_can_move_whatever_a_stored_pattern_can(shared):
    async with shared.mcp() as client:
        [tool] = [t for t in (await client.list_tools()).tools if t.name == "register_extractor"]
    offered, _null = tool.input_schema["properties"]["dimension"]["anyOf"]
    assert offered["enum"] == tool.output_schema["properties"]["dimension"]["enum"]

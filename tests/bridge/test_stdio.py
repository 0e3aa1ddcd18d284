"""`sentiment serve --stdio`, on its own and in front of a running service."""

import json
import os
import subprocess
from functools import partial

import pytest
from mcp import MCPError

from sentiment_streams.limits import MAX_REQUEST_BYTES
from tests.support.in_process import proxy_client
from tests.support.processes import PATIENCE_SECONDS, free_port
from tests.support.service import (
    ANGRY,
    STDIO_COMMAND,
    call,
    read_resource,
    refusal,
    start_service,
    stdio_client,
)
from tests.support.subscriptions import MODES, subscribed

CHATTY_EXTRACTOR = """
from sentiment_engine import Signal
print("loading")

class Chatty:
    name, dimension, weight = "chatty", "urgency", 0.1
    def observe(self, turn):
        print("observing", flush=True)
        return {}
    def signal(self, observed):
        return Signal(self.name, 0, 0)

chatty = Chatty()
"""
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 0,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


def no_service():
    return {"SENTIMENT_PORT": str(free_port())}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
async def test_on_its_own_it_keeps_state_and_notifies(mode):
    connect = partial(stdio_client, no_service())
    async with subscribed(connect, mode, ["sentiment://strategy"]) as (client, heard):
        await call(client, "push_message", role="user", content=ANGRY)
        await heard.all_of("sentiment://strategy")
        assert (await call(client, "get_strategy"))["style"] == "concise"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
async def test_it_shares_the_running_services_state_and_notifications(shared, session, mode):
    uri = f"sentiment://sessions/{session}:é/state"
    connect = partial(stdio_client, shared.env, "--client", session)
    async with subscribed(connect, mode, [uri, "sentiment://config"]) as (client, heard):
        hook = {"conversation_id": f"{session}:é", "prompt": ANGRY}
        shared.http.post("/v1/hooks/cursor", json=hook, headers={"X-Sentiment-Client": session})
        await call(client, "register_extractor", name=mode, patterns="x", dimension="urgency")
        await heard.all_of(uri, "sentiment://config")
        assert (await read_resource(client, uri))["emotion"] == "frustrated"
        assert "frustrated" in (await client.get_prompt("mood")).messages[0].content.text

        await call(client, "push_message", role="user", content=ANGRY, session_id=session)
        assert shared.read(session)["hint"]
        assert "session_id" in await refusal(client, "get_state", sessionId="x")
        with pytest.raises(MCPError, match="No such resource"):
            await client.read_resource("sentiment://mood")
        assert len((await client.list_resources()).resources) == 4


@pytest.mark.slow
async def test_it_outlives_a_restart_of_the_service():
    with start_service() as first:
        connect = partial(proxy_client, first.env)
        async with subscribed(connect, "legacy", ["sentiment://state"]) as (client, heard):
            first.program.stop()
            assert "sentiment doctor" in await refusal(client, "get_state")
            with start_service(env=first.env) as second:
                await heard.all_of("sentiment://state")  # It may have changed meanwhile.
                heard.clear()
                second.push(ANGRY)
                await heard.all_of("sentiment://state")
                assert (await call(client, "get_state"))["emotion"] == "frustrated"


async def test_a_wrong_token_is_an_error_and_not_a_second_state(shared):
    async with proxy_client(shared.env | {"SENTIMENT_TOKEN": "wrong"}) as client:
        assert "sentiment token" in await refusal(client, "get_state")


@pytest.mark.slow
def test_only_replies_reach_the_output_and_bad_lines_are_refused(tmp_path):
    (tmp_path / "chatty.py").write_text(CHATTY_EXTRACTOR)
    env = no_service() | {"PYTHONPATH": str(tmp_path), "SENTIMENT_EXTRACTORS": "chatty:chatty"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(STDIO_COMMAND, env=os.environ | env, **pipes) as process:

        def ask(request, encoding="utf-8"):
            process.stdin.write(json.dumps(request, ensure_ascii=False).encode(encoding) + b"\r\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        def push(content):
            arguments = {"role": "user", "content": content, "id": "not-the-requests"}
            params = {"name": "push_message", "arguments": arguments}
            return {"jsonrpc": "2.0", "method": "tools/call", "params": params}

        assert ask(INITIALIZE, "utf-8-sig")["result"]["serverInfo"]["name"] == "sentiment"
        too_long = push("x" * 3 * MAX_REQUEST_BYTES)
        for request in ({"id": "first"} | too_long, too_long | {"id": 2}):
            reply = ask(request)
            assert reply["id"] == request["id"] and "limit" in reply["error"]["message"]
        assert "UTF-8" in ask(push("café") | {"id": 3}, "latin-1")["error"]["message"]
        assert ask(push(ANGRY) | {"id": 4})["result"]["structuredContent"]["window_size"] == 1
        assert process.communicate()[0] == b""
    assert process.returncode == 0


@pytest.mark.parametrize("has_service", [True, False])
@pytest.mark.slow
def test_every_push_from_a_pipe_that_closes_at_once_counts(shared, session, has_service):
    arguments = {"role": "user", "content": ANGRY, "session_id": session}
    params = {"name": "push_message", "arguments": arguments}
    pushes = [{"id": n, "method": "tools/call", "params": params} for n in range(1, 6)]
    requests = [INITIALIZE, {"method": "notifications/initialized"}, *pushes]
    output = subprocess.check_output(
        STDIO_COMMAND,
        input="".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in requests).encode(),
        env=os.environ | (shared.env if has_service else no_service()),
        timeout=PATIENCE_SECONDS,
    )
    answers = [json.loads(line) for line in output.splitlines()]
    assert sorted(each["id"] for each in answers if "result" in each) == list(range(6))
    assert shared.read(session)["state"]["window_size"] == 5 * has_service

"""Input as people and programs really send it, and input that is wrong."""

import json
import time
from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import MCPError

from tests.support.service import ANGRY, CALM, call, read_resource, refusal

SECOND = int(time.time()) - 5
CLEAN = {"role": "user", "content": ANGRY, "timestamp": SECOND * 1000}
VARIANTS = [
    {"role": "User"},
    {"role": "human"},
    {"timestamp": SECOND},
    {"timestamp": datetime.fromtimestamp(SECOND, UTC).isoformat()},
    {"content": [{"type": "text", "text": ANGRY}, {"type": "image", "source": {}}]},
    {"charCount": 74, "wordCount": 14, "time": "noon", "session_name": "x", "type": "message"},
    {"id": None, "timezone": None},
]
AWKWARD_IDS = [
    "a/b",
    "x:1",
    "..x",
    "/abs",
    "50% off?#",
    "é 🎉",
    "a\nb\n",
    "\x1b[2J",
    "a/state",
    "%41",
]


@pytest.mark.parametrize("variant", VARIANTS, ids=" ".join)
async def test_a_variant_reads_like_the_clean_form(shared, session, variant):
    expected = shared.push(session_id=f"{session}-clean", **CLEAN)["state"]
    message = CLEAN | variant
    assert shared.push(session_id=f"{session}-http", **message)["state"] == expected
    async with shared.mcp() as client:
        pushed = await call(client, "push_message", session_id=session, **message)
        analyzed = await call(client, "analyze_messages", messages=[message])
    del pushed["alerts"]
    assert pushed == expected | {"session_id": session}
    assert analyzed == expected | {"session_id": None}


def test_a_body_may_have_a_bom_crlf_and_any_content_type(shared, session):
    body = "\ufeff" + json.dumps(CLEAN | {"session_id": session}, indent=1).replace("\n", "\r\n")
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert shared.http.post("/v1/messages", content=body.encode(), headers=headers).json()["hint"]


def mcp_post(service, session_id, **params):
    """Raw requests, in the older protocol: the second is a push, with `params` laid over it."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    push = {"name": "push_message", "arguments": CLEAN | {"session_id": session_id}}
    headers = {"Content-Type": "application/json"}
    for method, given_params in ("initialize", hello), ("tools/call", push | params):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": given_params})
        response = service.http.post("/mcp", content=body, headers=headers)
        headers["Mcp-Session-Id"] = response.headers["Mcp-Session-Id"]
    return response.json()


@pytest.mark.parametrize("params", [{"arguments": "secret words"}, {"name": ["secret words"]}])
def test_a_malformed_mcp_request_is_neither_quoted_nor_logged(shared, session, params):
    error = mcp_post(shared, session, **params)["error"]
    assert "secret" not in json.dumps(error) + shared.program.output


async def test_numeric_ids_null_content_and_half_an_emoji_are_taken(shared):
    assert shared.push(None, 4711)["session_id"] == "4711"
    cut = json.dumps({"role": "user", "content": ANGRY + " \ud83d", "session_id": 4711})
    assert shared.http.post("/v1/messages", content=cut).json()["hint"]
    async with shared.mcp() as client:
        assert (await call(client, "get_strategy", session_id=4711))["style"] == "concise"


@pytest.mark.parametrize("name", ["sessionId", "session", "sesion_id", "session_di", "SESSION-ID"])
async def test_a_misspelt_session_never_reaches_main(shared, name):
    message = {"role": "user", "content": ANGRY, name: "x"}
    for path, body in ("/v1/messages", message), ("/v1/feedback", {"verdict": "right", name: "x"}):
        response = shared.http.post(path, json=body)
        assert response.status_code == 400 and "session_id" in response.json()["error"]
    async with shared.mcp() as client:
        assert "session_id" in await refusal(client, "push_message", **message)
        for tool in ("get_state", "get_strategy", "reset_window", "explain_state"):
            assert "session_id" in await refusal(client, tool, **{name: "x"})
        with pytest.raises(MCPError, match="session_id"):
            await client.get_prompt("mood", {name: "x"})
    assert shared.read("main")["state"]["window_size"] == 0


def test_an_unknown_query_parameter_is_refused(shared):
    assert shared.http.post("/v1/messages?session_id=x", json=CLEAN).status_code == 400
    assert "did you mean after" in shared.http.get("/v1/sessions/x?aftr=1").json()["error"]
    assert shared.read("main")["state"]["window_size"] == 0


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"role": "secret words"}, "role"),
        ({"content": 7}, "content"),
        ({"timestamp": "secret words"}, "timestamp"),
        ({"timestamp": 1e300}, "timestamp"),
        ({"timezone": "secret words"}, "timezone"),
        ({"session_id": ""}, "session_id"),
        ({"session_id": ["secret words"]}, "session_id"),
    ],
)
async def test_a_wrong_field_is_named_and_not_quoted(shared, change, named):
    response = shared.http.post("/v1/messages", json=CLEAN | change)
    assert response.status_code == 400
    async with shared.mcp() as client:
        errors = [
            response.json()["error"],
            await refusal(client, "push_message", **CLEAN | change),
            await refusal(client, "analyze_messages", messages=[CLEAN, CLEAN | change]),
        ]
    assert all(named in error and "secret" not in error for error in errors)
    assert errors[2].startswith("messages[1]")


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"null", b"\xff{}", "{}".encode("utf-16"), b'{"\\ud83d": 1}']
)
def test_a_broken_body_gets_a_clear_error(shared, body):
    response = shared.http.post("/v1/messages", content=body)
    assert response.status_code == 400 and response.json()["error"]


@pytest.mark.parametrize("session_id", AWKWARD_IDS)
async def test_an_awkward_id_reaches_its_own_session(shared, session_id):
    shared.push(ANGRY, session_id)
    answer = shared.read(session_id)
    assert (answer["session_id"], answer["state"]["window_size"]) == (session_id, 1)
    async with shared.mcp() as client:
        state = await read_resource(
            client, f"sentiment://sessions/{quote(session_id, safe='')}/state"
        )
    assert (state["session_id"], state["window_size"]) == (session_id, 1)


def test_an_id_that_is_not_utf8_is_refused_rather_than_merged(shared):
    assert shared.http.get("/v1/sessions/caf%E9").status_code == 400


async def test_control_characters_stay_text_in_the_stream_and_the_log(shared):
    forged = 'x\r\n\r\nevent: strategy\ndata: {"forged": true}\n\n\x1b[31m\u2028\x85'
    async with shared.async_http() as http, http.sse("/v1/events") as stream:
        shared.push(ANGRY, forged)
        event = await anext(aiter(stream))
    assert json.loads(event.data)["session_id"] == forged
    assert event.data.isprintable()

    shared.http.post("/v1/hooks/cursor", json={"conversation_id": forged * 99, "prompt": forged})
    shared.http.get(f"/{quote(forged)}")
    assert "hook" in shared.program.output
    assert "forged" not in shared.program.output and "\x1b" not in shared.program.output


@settings(max_examples=60)
@given(session_id=st.text(max_size=200), content=st.text())
def test_any_text_is_counted_in_the_session_that_it_names(shared, session_id, content):
    session_id = f"any:{session_id}"
    pushed = shared.push(content, session_id)
    assert pushed["session_id"] == session_id
    assert shared.read(session_id)["state"]["window_size"] == pushed["state"]["window_size"]


YEAR_MS = 365 * 24 * 3600 * 1000


@pytest.mark.parametrize("position", range(4))
@pytest.mark.parametrize("stray", [-3 * YEAR_MS, 50 * YEAR_MS, None])
async def test_one_stray_time_never_wipes_an_analysis(shared, position, stray):
    start = SECOND * 1000 - YEAR_MS
    messages = [
        {"role": "user", "content": text, "timestamp": start + index * 60_000}
        for index, text in enumerate([CALM, CALM, ANGRY, ANGRY])
    ]
    messages[position]["timestamp"] = stray and start + stray
    async with shared.mcp() as client:
        state = await call(client, "analyze_messages", messages=messages)
    only_the_stray_is_old = position == 0 and stray == -3 * YEAR_MS
    assert state["window_size"] == (3 if only_the_stray_is_old else 4)
    assert state["emotion"] == "frustrated"


async def test_an_action_may_give_null_for_the_fields_of_a_message(shared, session):
    action = {"session_id": session, "action": "interrupt", "role": None, "content": None}
    assert shared.http.post("/v1/messages", json=action).status_code == 200
    async with shared.mcp() as client:
        assert not (await client.call_tool("push_message", action)).is_error


@pytest.mark.parametrize("text", ["null", "[1]", '{"a": 1}'])
async def test_an_argument_that_looks_like_json_stays_text(shared, text):
    """The SDK decodes such a string for any parameter that is not plainly text."""
    message = {"role": "user", "content": text, "id": text, "session_id": text}
    async with shared.mcp() as client:
        assert (await call(client, "push_message", **message))["session_id"] == text
        assert (await call(client, "reset_window", session_id=text))["session_id"] == text
        extractor = await call(client, "register_extractor", name="null", pattern=text)
        await call(client, "remove_extractor", name="null")
    assert extractor["patterns"] == [text]

"""The main job through HTTP and MCP, on both runtimes."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

import pytest

from sentiment_engine import Engine, Message
from tests.support.kafka import Kafka, shared_broker
from tests.support.processes import Sentiment, eventually, wait_until
from tests.support.service import ANGRY, CALM, call, read_resource, start_service
from tests.support.subscriptions import MODES, subscribed

FIXTURE = Path(__file__).parents[2] / "fixtures" / "frustrated-debug.json"
GROUP_TOPIC = "agent:main:telegram:group:-100123:topic:4"
PATIENT = {"SENTIMENT_REPLY_TIMEOUT_MS": "60000"}


@pytest.fixture(
    scope="module", params=["embedded", pytest.param("kafka", marks=pytest.mark.integration)]
)
def service(request, tmp_path_factory):
    if request.param == "embedded":
        yield request.getfixturevalue("shared")
        return
    env = Kafka([shared_broker()]).env | PATIENT
    folder = {"SENTIMENT_DATA_DIR": str(tmp_path_factory.mktemp("worker"))}
    with Sentiment("worker", env=env | folder), start_service(env=env) as started:
        yield started


def recent_conversation():
    messages = json.loads(FIXTURE.read_text())["messages"]
    shift = round(time.time() * 1000) - 1000 - messages[-1]["timestamp"]
    return [message | {"timestamp": message["timestamp"] + shift} for message in messages]


def as_json(value):
    return json.loads(json.dumps(asdict(value)))


def test_each_push_answers_as_the_library_does(service, session):
    window, reasons = Engine().window(), []
    for message in recent_conversation():
        expected = as_json(window.push(Message(**message)))
        answer = service.push(session_id=session, **message)
        reasons += [alert["reason"] for alert in answer.pop("alerts")]
        assert answer == {"session_id": session, **expected}
    assert "stuck" in reasons
    assert expected["strategy"]["style"] == "concise"

    answer = service.read(session)
    assert answer["state"] == as_json(window.read(answer["state"]["timestamp"]).state)


@pytest.mark.parametrize("mode", MODES)
async def test_tools_and_resources_agree_with_the_library(service, session, mode):
    messages = recent_conversation()
    reading = as_json(Engine().analyze(Message(**message) for message in messages))
    async with service.mcp(mode=mode) as client:
        for message in messages:
            pushed = await call(client, "push_message", session_id=session, **message)
        del pushed["alerts"]
        assert pushed == reading["state"] | {"session_id": session}
        analyzed = await call(client, "analyze_messages", messages=messages)
        assert analyzed == reading["state"] | {"session_id": None}

        strategy = reading["strategy"] | {"session_id": session}
        base = f"sentiment://sessions/{session}"
        assert await call(client, "get_strategy", session_id=session) == strategy
        assert await read_resource(client, f"{base}/strategy") == strategy
        assert (await call(client, "get_state", session_id=session))["emotion"] == "frustrated"
        assert (await read_resource(client, f"{base}/state"))["emotion"] == "frustrated"
        signals = (await read_resource(client, f"{base}/signals"))["signals"]
        assert [signal["name"] for signal in signals] == list(Engine().extractor_names)

        assert await call(client, "reset_window", session_id=session) == {"session_id": session}
        assert (await call(client, "get_state", session_id=session))["window_size"] == 0


def test_a_retry_counts_once_and_after_finds_it(service, session):
    for _ in range(2):
        assert service.push(ANGRY, session, id="m1")["state"]["window_size"] == 1
    answer = service.http.get(f"/v1/sessions/{session}", params={"after": "m1"}).json()
    assert answer["strategy"]["style"] == "concise"


def test_delete_resets_one_session(service, session):
    service.push(ANGRY, session)
    service.push(ANGRY, f"{session}-other")
    answer = service.http.delete(f"/v1/sessions/{session}").json()
    assert (answer["state"]["window_size"], answer["hint"]) == (0, "")
    assert service.read(f"{session}-other")["hint"]


@pytest.mark.parametrize("mode", MODES)
async def test_subscribers_hear_of_their_own_spelling_only(service, mode):
    session_id = f"{GROUP_TOPIC}:{mode}"
    uris = [
        f"sentiment://sessions/{spelling}/{view}"
        for spelling in (session_id, quote(session_id, safe=""))
        for view in ("state", "strategy", "signals")
    ]
    quiet = "sentiment://sessions/somebody-else/state"
    async with subscribed(service.mcp, mode, [quiet, *uris]) as (client, heard):
        service.push(ANGRY, session_id)
        await heard.all_of(*uris)
        for uri in uris:
            assert (await read_resource(client, uri))["session_id"] == session_id
        heard.clear()
        await call(client, "reset_window", session_id=session_id)
        await heard.all_of(*uris)
        assert set(heard) == set(uris)


async def test_the_event_stream_carries_state_and_strategy(service, session):
    async with (
        service.async_http() as http,
        http.sse("/v1/events", params={"session_id": session}) as stream,
    ):
        service.push(ANGRY, f"{session}-other")
        answer = service.push(ANGRY, session)
        events = aiter(stream)
        heard = {
            event.event: json.loads(event.data)
            for event in [await anext(events), await anext(events)]
        }
    assert heard["state"]["state"] == answer["state"]
    assert heard["strategy"]["strategy"] == answer["strategy"]
    assert heard["strategy"]["previous_style"] == "neutral"
    assert {event["session_id"] for event in heard.values()} == {session}


async def test_a_pattern_applies_shows_in_the_config_and_can_be_removed(service, session):
    text = "The zorblax is on the shelf by the door."
    async with subscribed(service.mcp, "auto", ["sentiment://config"]) as (client, heard):
        pattern = {"name": "zorblax", "patterns": ["zorbla+x"], "dimension": "urgency", "weight": 1}
        pattern["alert"] = True
        assert await call(client, "register_extractor", **pattern) == pattern
        await heard.all_of("sentiment://config")
        config = await read_resource(client, "sentiment://config")
        assert pattern in config["patterns"] and "zorblax" in config["extractors"]
        answer = service.push(text, session)
        with_pattern = answer["state"]["urgency"]
        assert [alert["reason"] for alert in answer["alerts"]] == ["zorblax"]

        await call(client, "remove_extractor", name="zorblax")
        assert (await read_resource(client, "sentiment://config"))["patterns"] == []
        assert with_pattern > 0.5 > service.push(text, f"{session}-later")["state"]["urgency"]


async def test_a_correction_takes_effect_and_keeps_no_words(service, session):
    service.push(ANGRY, session)
    verdict = {"session_id": session, "verdict": "wrong", "actual": "calm"}
    assert service.http.post("/v1/feedback", json=verdict).json()["hint"] == ""
    service.push(CALM, session)
    async with service.mcp() as client:
        await call(client, "give_feedback", session_id=session, verdict="wrong", actual="tired")
    assert service.read(session)["strategy"]["style"] == "gentle"

    def kept():
        return service.http.get("/v1/feedback").json()["feedback"]

    await eventually(lambda: len(kept()) == 2)
    assert {verdict["actual"] for verdict in kept()} == {"calm", "tired"}
    assert session not in json.dumps(kept())
    assert service.http.delete("/v1/feedback").json() == {"erased": 2}
    assert kept() == []


def test_the_hook_answers_with_this_prompts_hint(service, session):
    def hinted():
        body = {"session_id": session, "hook_event_name": "UserPromptSubmit", "prompt": ANGRY}
        return service.http.post("/v1/hooks/claude-code", json=body).json()

    output = wait_until(hinted)["hookSpecificOutput"]  # A loaded broker may miss the deadline.
    assert output["additionalContext"] == service.read(session)["hint"]


def test_status_and_sessions_show_what_arrived(service, session):
    service.push(CALM, session)
    status = service.http.get("/v1/status").json()
    assert status["problems"] == [] and status["workers_alive"]
    assert status["sessions"] >= 1 and status["last_message_at"] and status["version"]
    assert service.http.get("/v1/sessions?limit=1").json() == {"sessions": [session]}


@pytest.mark.integration
async def test_with_no_worker_nobody_gets_a_false_reading(session):
    env = Kafka([shared_broker()]).env | {"SENTIMENT_REPLY_TIMEOUT_MS": "1000"}
    with start_service(env=env, wait_for="/healthz") as service:
        message = {"role": "user", "content": ANGRY, "session_id": session}
        await eventually(lambda: service.http.post("/v1/messages", json=message).status_code == 504)
        answer = service.http.post("/v1/messages", json=message).json()
        assert "may still count" in answer["error"] and answer["id"] in answer["error"]
        async with service.mcp() as client:
            result = await client.call_tool("push_message", message | {"id": "m7"})
        assert result.is_error and "m7" in result.content[0].text

        hook = service.http.post("/v1/hooks/claude-code", json={"session_id": 1, "prompt": ANGRY})
        assert (hook.status_code, hook.json()) == (200, {})
        ready = service.http.get("/readyz")
        assert ready.status_code == 503 and "worker" in ready.json()["problems"][0]

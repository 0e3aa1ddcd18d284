"""Events that someone can act on: labels, actions, traces, filters and their published schemas."""

import json
from dataclasses import asdict
from pathlib import Path

import jsonschema
import pytest

from mcp_sentiment.http.asyncapi import describe_topics
from sentiment_engine import Engine, Message
from sentiment_streams.settings import load_settings
from tests.support.events import ASKS_FOR_HUMAN, HURRIED, SETBACK, TRACEPARENT, validate
from tests.support.in_process import app_client
from tests.support.service import (
    ANGRY,
    CALM,
    call,
    mcp_client,
    read_resource,
    refusal,
    start_service,
)

PUBLISHED = Path(__file__).parents[2] / "docs" / "asyncapi.json"
CURT = "no. the other file"


async def events_until_neutral(stream):
    events = []
    async for event in stream:
        events.append((event.event, json.loads(event.data)))
        if event.event == "strategy" and events[-1][1]["mood"] is None:
            return events
    return events


def test_the_published_description_is_that_of_the_types(shared):
    renew = "Run: python -m mcp_sentiment.http.asyncapi > docs/asyncapi.json"
    assert json.loads(PUBLISHED.read_text()) == describe_topics(load_settings()), renew
    assert shared.http.get("/asyncapi.json").json() == describe_topics(load_settings())


@pytest.mark.parametrize(
    "record", [{"role": "user"}, {"action": "interrupt"}, {"type": "action", "action": "sigh"}]
)
def test_the_schemas_refuse_what_a_worker_would(record):
    with pytest.raises(jsonschema.ValidationError):
        validate("messages", record)


async def test_an_event_names_its_message_labels_and_trace(shared, session):
    labels = {"tenant": "acme", "model": "m1"}
    message = {"session_id": session, "role": "user", "content": ANGRY, "id": 7, "labels": labels}
    async with shared.async_http() as http, http.sse(f"/v1/events?session_id={session}") as stream:
        shared.http.post("/v1/messages", json=message, headers={"traceparent": TRACEPARENT})
        shared.http.delete(f"/v1/sessions/{session}")
        events = await events_until_neutral(stream)
    assert {kind for kind, _ in events[:2]} == {"state", "strategy"}
    for _, event in events[:2]:
        assert (event["message_id"], event["labels"]) == ("7", labels)
        assert event["traceparent"] == TRACEPARENT
    for kind, event in events:
        validate(kind, event)


async def test_a_filtered_stream_carries_one_tenants_anger_and_its_end(shared, session):
    query = {"label": f"tenant={session}", "mood": "frustrated", "kinds": "strategy"}
    async with shared.async_http() as http, http.sse("/v1/events", params=query) as stream:
        shared.push(ANGRY, f"{session}-other", labels={"tenant": "other"})
        shared.push(HURRIED, session, labels={"tenant": session})
        shared.push(ANGRY, session)
        shared.http.delete(f"/v1/sessions/{session}")
        events = await events_until_neutral(stream)
    assert [
        (event["session_id"], event["previous_mood"], event["mood"]) for _, event in events
    ] == [
        (session, "urgent", "frustrated"),
        (session, "frustrated", None),
    ]


async def test_sessions_are_listed_by_label_and_mood(shared, session):
    shared.push(ANGRY, f"{session}-a", labels={"tenant": session, "model": "x=1:2"})
    shared.push(CALM, f"{session}-b", labels={"tenant": session})
    async with shared.mcp() as client:
        message = {"role": "user", "content": HURRIED, "labels": {"tenant": session}}
        await call(client, "push_message", session_id=f"{session}-c", **message)

    def listed(**query):
        sessions = shared.http.get("/v1/sessions", params=query).json()["sessions"]
        return "".join(name.removeprefix(f"{session}-") for name in sessions)

    assert listed(label=f"tenant={session}") == listed(label=f"tenant:{session}") == "cba"
    assert listed(label=[f"tenant={session}", "model=x=1:2"]) == "a"
    assert listed(label=f"tenant={session}", mood="frustrated", limit=1) == "a"
    assert listed(label=f"tenant={session}", mood="tired") == ""


@pytest.mark.parametrize("path", ["/v1/sessions", "/v1/events"])
@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("label=acme", "NAME=VALUE"),
        ("label=tenant=a&label=tenant=b", "two values"),
        ("mood=cross", "frustrated"),
        ("mood=urgent&mood=tired", "mood: is given twice"),
        ("labels=tenant=a", "did you mean label"),
    ],
)
def test_a_filter_that_would_mislead_is_refused(shared, path, query, named):
    response = shared.http.get(f"{path}?{query}")
    assert response.status_code == 400 and named in response.json()["error"]


async def test_an_action_counts_alike_by_every_route(shared, session):
    action, curt = {"type": "action", "action": "interrupt"}, {"role": "user", "content": CURT}
    alone = shared.http.post("/v1/messages", json=action | {"session_id": session}).json()
    over_http = shared.push(CURT, session)["state"]
    async with shared.mcp() as client:
        await call(client, "push_message", session_id=f"{session}-mcp", **action)
        over_mcp = await call(client, "push_message", session_id=f"{session}-mcp", **curt)
        analyzed = await call(client, "analyze_messages", messages=[action, curt])
        assert "interrupt" in await refusal(client, "push_message", action="sigh")
    assert alone["strategy"]["style"] == "neutral"
    for state in (over_http, over_mcp, analyzed):
        [signal] = [signal for signal in state["signals"] if signal["name"] == "actions"]
        assert signal["score"] > 0


def test_a_message_with_a_field_named_action_is_still_a_message(shared, session):
    assert shared.push(ANGRY, session, action="reply", type="action")["hint"]


def test_an_explanation_gives_the_cause_in_words(shared, session):
    shared.push("this is useless, let me talk to a real person right now", session)
    text = shared.http.get(f"/v1/explanations/{session}").json()["text"]
    assert "wanting to reach a person" in text


async def test_a_run_of_setbacks_shows_on_every_route(shared, session):
    for role, content in [("user", CALM), *[("assistant", "Done."), ("user", SETBACK)] * 2]:
        pushed = shared.push(content, session, role)
    async with shared.mcp() as client:
        states = [
            pushed["state"],
            shared.read(session)["state"],
            await call(client, "get_state", session_id=session),
            await read_resource(client, f"sentiment://sessions/{session}/state"),
        ]
    assert all(state["setback"] >= 0.5 and state["setbacks_in_a_row"] == 2 for state in states)


async def test_an_assistant_in_the_holdout_gets_no_advice_by_any_route():
    async with app_client(hint_holdout=1) as http, mcp_client(http) as client:
        responses = [
            await http.post("/v1/messages", json={"role": "user", "content": ANGRY}),
            await http.get("/v1/sessions/main"),
            await http.post("/v1/feedback", json={"verdict": "right"}),
        ]
        advice = await call(client, "get_strategy")
        assert await read_resource(client, "sentiment://strategy") == advice
        texts = [
            (await http.get("/v1/explanations/main")).json()["text"],
            (await call(client, "explain_state"))["text"],
            (await client.get_prompt("mood")).messages[0].content.text,
        ]
    neutral = json.loads(json.dumps(asdict(Engine().analyze([]).strategy)))
    withheld = Engine().analyze([Message("user", ANGRY)]).strategy
    for answer in (response.json() for response in responses):
        assert (answer["hint"], answer["hint_withheld"]) == ("", True)
        assert answer["strategy"] == json.loads(json.dumps(asdict(withheld)))
    assert advice == neutral | {"session_id": "main", "hint_withheld": True}
    for text in texts:
        assert "frustrated" in text
        assert not [part for part in (withheld.style, *withheld.suggestions) if part in text]


async def test_alerts_come_with_the_answer_and_go_only_to_streams_that_ask(shared, session):
    query = f"/v1/events?session_id={session}"
    async with (
        shared.async_http() as http,
        http.sse(query) as usual,
        http.sse(f"{query}&kinds=alert") as asked,
        shared.mcp() as client,
    ):
        first = shared.push(ASKS_FOR_HUMAN, session, id="m1", labels={"tenant": "acme"})["alerts"]
        message = {"session_id": session, "role": "user", "content": ANGRY}
        second = (await call(client, "push_message", **message))["alerts"]
        shared.http.delete(f"/v1/sessions/{session}")
        unasked = await events_until_neutral(usual)
        streamed = []
        async for event in asked:
            streamed.append(json.loads(event.data))
            if len(streamed) == 2:
                break

    assert [alert["reason"] for alert in first + second] == ["wants_human", "angry"]
    for answered, event in zip(first + second, streamed, strict=True):
        assert answered.items() <= event.items()
        validate("alerts", event)
    assert {kind for kind, _ in unasked} == {"state", "strategy"}


def test_asking_for_turn_events_while_they_are_off_names_the_setting(shared):
    refused = shared.http.get("/v1/events?kinds=turn")
    assert (refused.status_code, "turn_events" in refused.json()["error"]) == (400, True)


@pytest.mark.slow
async def test_turn_events_are_streamed_without_kafka():
    with start_service(env={"SENTIMENT_TURN_EVENTS": "true"}) as service:
        async with service.async_http() as http, http.sse("/v1/events?kinds=turn") as stream:
            answer = service.push(ANGRY, id="m1")
            async for event in stream:
                turn = json.loads(event.data)
                break
    validate("turns", turn)
    assert (turn["message_id"], turn["hint"]) == ("m1", answer["hint"])

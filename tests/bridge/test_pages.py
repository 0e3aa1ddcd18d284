"""The examples and tables of docs/api.md and docs/memory.md are true."""

import json
import os
import re
import subprocess
import sys
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

import pytest

from mcp_sentiment.mcp.resources import RESOURCES, TEMPLATES
from mcp_sentiment.memory.emotion_fields import memory_fields
from sentiment_engine import EMOTIONS, Engine, Message
from tests.support.processes import Program, wait_until
from tests.support.service import ANGRY, call

DOCS = Path(__file__).parents[2] / "docs"
API, MEMORY = (DOCS / "api.md").read_text(), (DOCS / "memory.md").read_text()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def environment(service):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | service.env | {"PATH": path, "no_proxy": "127.0.0.1"}


def run(service, command, example):
    example = example.replace("8787", str(service.port))
    return subprocess.check_output([*command, example], env=environment(service), text=True)


@pytest.mark.slow
def test_the_curl_example_and_the_banners_run(shared):
    ending = [block for block in blocks(API, "sh") if "/v1/events" not in block]
    output = run(shared, ["bash", "-ec"], "".join(ending))
    assert '"style":"concise"' in output and "Reading: frustrated" in output
    assert '"error"' not in output

    shared.program.wait_for_output("curl")
    banner = shared.program.output[shared.program.output.index("curl") :].split("\n\n")[0]
    assert json.loads(run(shared, ["bash", "-ec"], banner))["hint"]
    shared.http.delete("/v1/sessions/main")


@pytest.mark.slow
def test_the_curl_example_of_the_stream_prints_an_alert(shared, session):
    [example] = [block for block in blocks(API, "sh") if "/v1/events" in block]
    command = f"exec {example}".replace("8787", str(shared.port))
    sessions = (f"{session}-{number}" for number in count())
    with Program("bash", "-c", command, env=environment(shared)) as curl:
        # Alerts from before curl has connected are not replayed.
        wait_until(lambda: shared.push(ANGRY, next(sessions)) and "event: alert" in curl.output)


@pytest.mark.slow
def test_the_mcp_example_runs(shared):
    output = run(shared, [sys.executable, "-c"], blocks(API, "python")[0])
    assert json.loads(output)["style"] == "concise"


@pytest.mark.slow
def test_the_alert_pattern_example_raises_an_alert(shared, session):
    run(shared, [sys.executable, "-c"], blocks(API, "python")[1])
    alerts = shared.push("You will hear from my lawyer", session)["alerts"]
    assert "legal_threat" in [alert["reason"] for alert in alerts]


async def test_the_pages_list_every_route_tool_and_resource(shared, operations):
    names = [f"{method} {path.replace('session_id', 'id')}" for method, path in operations]
    async with shared.mcp() as client:
        names += [tool.name for tool in (await client.list_tools()).tools]
    names += [resource.uri for resource in RESOURCES]
    names += [template.uri_template for template in TEMPLATES]
    assert [name for name in names if f"`{name}`" not in API + MEMORY] == []


async def test_the_pattern_example_raises_the_urgency(shared, session):
    async with shared.mcp() as client:
        await call(client, "register_extractor", **json.loads(*blocks(API, "json")))
    assert shared.push("we have a Sev 1", session)["state"]["urgency"] > 0.5


def test_the_api_page_lists_every_field_of_an_answer(shared):
    answer = shared.read("nobody")
    names = [*answer, *answer["state"], *answer["strategy"]]
    assert [name for name in names if f"`{name}`" not in API] == []


def test_the_memory_pages_examples_have_the_true_shapes():
    fields, _ = map(json.loads, blocks(MEMORY, "json"))
    state = replace(Engine().analyze([Message("user", ANGRY)]).state, valence=-0.72, arousal=0.6)
    assert asdict(memory_fields("main", state, least_confidence=0)) == fields
    assert all(f"`{emotion}`" in MEMORY for emotion in EMOTIONS)

"""docs/walkthrough-team.md as it is written, with only its addresses replaced."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.deploy.containers import ROOT
from tests.support.otlp import otlp_receiver
from tests.support.processes import PATIENCE_SECONDS, Program, free_port
from tests.support.webhook import webhook_server

PAGE = (ROOT / "docs/walkthrough-team.md").read_text()


@pytest.mark.integration
def test_a_foreign_topic_leads_to_a_webhook_call_a_trace_and_a_query(tmp_path, tool):
    port, broker_port = str(free_port()), str(free_port())
    programs = [Path(sys.executable).parent, Path(tool("kcat")).parent, os.environ["PATH"]]
    env = {
        "PATH": os.pathsep.join(map(str, programs)),
        "SENTIMENT_PORT": port,
        "SENTIMENT_BROKER_PORT": broker_port,
        "SENTIMENT_DATA_DIR": str(tmp_path / "data"),
        "no_proxy": "127.0.0.1",
    }

    def run(block):
        command = ["bash", "-ec", block]
        options = {"cwd": tmp_path, "env": os.environ | env, "timeout": PATIENCE_SECONDS}
        return subprocess.check_output(command, text=True, **options)

    def start(block):
        return Program("env", *shlex.split(block.replace("\\\n", "")), env=env, cwd=tmp_path)

    with webhook_server() as (webhook, calls), otlp_receiver() as (collector, events):
        page = PAGE.replace(":9092", f":{broker_port}").replace("http://127.0.0.1:4318", collector)
        page = page.replace("https://example.com/hook", webhook).replace(":8787", f":{port}")
        blocks = re.findall(r"^```\w+\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
        settings, records, analyze, up, create, pager, publish, call, query = blocks[:9]
        register, choosy_pager, threaten = blocks[9:]
        (tmp_path / "team.toml").write_text(settings)
        (tmp_path / "chat.jsonl").write_text(records)
        (tmp_path / "examples").symlink_to(ROOT / "examples")

        assert "wants_human 1" in run(analyze).splitlines()[-2]
        with start(up) as service:
            service.wait_for_output("Ctrl-C stops all three")
            run(create)
            with start(pager) as paging:
                run(publish)
                paging.wait_until(lambda: calls)
                service.wait_until(lambda: len(events) >= 5)
                printed = run(query)
            traced = list(events)
            run(register)
            with start(choosy_pager) as paging:
                run(threaten)
                paging.wait_until(lambda: len(calls) > 1)

    [(body, headers), (own_alert, _)] = calls
    assert (own_alert["session_id"], own_alert["reason"]) == ("cy", "chargeback")
    assert body | {"event_id": "..."} == json.loads(call)
    traceparent = re.search(r"traceparent=(\S+)", publish)[1]
    assert headers["traceparent"] == traceparent
    assert sorted(event["gen_ai.evaluation.name"] for event in traced) == ["alert"] + 4 * [
        "setback"
    ]
    assert {event["trace"] for event in traced} == {tuple(traceparent.split("-")[1:3])}
    assert re.findall(r"│ (v\d) +│ +(\d) │ +(\d) │", printed) == [
        ("v1", "2", "0"),
        ("v2", "2", "1"),
    ]

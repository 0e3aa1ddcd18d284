"""`sentiment up`, from outside: clients that are not ours, signals and crashes."""

import asyncio
import json
import os
import re
import signal
import socket
import sys
import time
from contextlib import contextmanager
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

from sentiment_engine import Engine, Message
from tests.deploy.prometheus import queries
from tests.support.kafka import confluent_options, publish, read, unpacked_bytes
from tests.support.processes import (
    Program,
    Sentiment,
    free_port,
    http_client,
    wait_until,
)
from tests.support.service import ANGRY, TOKEN, Service

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
SESSION = "agent:main:telegram:group:-100123:topic:4"
READY = "Ctrl-C stops all three"


@contextmanager
def start_up(folder, **settings):
    port = free_port()
    env = {
        "SENTIMENT_PORT": str(port),
        "SENTIMENT_BROKER_PORT": str(free_port()),
        "SENTIMENT_TOKEN": TOKEN,
        "SENTIMENT_DATA_DIR": str(folder),
        **settings,
    }
    with Sentiment("up", env=env) as program, http_client(port, TOKEN) as http:
        program.wait_for_output(READY)
        yield Service(program, env, http)


def broker_of(service):
    return re.search(r"Kafka is ready at (\S+)", service.program.output)[1]


def descendants(program):
    return psutil.Process(program.pid).children(recursive=True)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def shifted_to_now(messages):
    shift = int(time.time() * 1000) - messages[-1]["timestamp"]
    return [{**message, "timestamp": message["timestamp"] + shift} for message in messages]


async def check_the_main_job(service, messages):
    """Publish with librdkafka's own partitioner, and compare what comes out with the library."""
    options = confluent_options(broker_of(service))
    uri = f"sentiment://sessions/{SESSION}/strategy"
    records = [{**m, "session_id": SESSION, "id": f"m{n}"} for n, m in enumerate(messages)]
    async with service.mcp() as client:
        async with client.listen(resource_subscriptions=[uri]) as updates, asyncio.timeout(90):
            publish(options, "sentiment.messages", [(SESSION, json.dumps(r)) for r in records])
            assert (await anext(updates)).uri == uri
        last = {"after": records[-1]["id"]}
        service.http.get(f"/v1/sessions/{SESSION}", params=last).raise_for_status()
        state = (await client.call_tool("get_state", {"session_id": SESSION})).structured_content

    window = Engine().window()
    styles = ["neutral", *(window.push(Message(**message)).strategy.style for message in messages)]
    expected = window.read(state["timestamp"])
    assert expected.strategy.style != "neutral"
    assert state == {"session_id": SESSION, **json.loads(json.dumps(asdict(expected.state)))}

    changes = [now for before, now in pairwise(styles) if now != before]
    events = [json.loads(r.value()) for r in read(options, "sentiment.strategy")]
    assert [e["strategy"]["style"] for e in events if e["session_id"] == SESSION] == changes


@pytest.fixture(scope="class")
def up(tmp_path_factory):
    with start_up(tmp_path_factory.mktemp("up")) as service:
        yield service


class TestWhileItRuns:
    async def test_a_conversation_from_another_client_reads_as_it_does_in_the_library(self, up):
        fixture = json.loads((ROOT / "fixtures/frustrated-debug.json").read_text())
        await check_the_main_job(up, shifted_to_now(fixture["messages"]))

    def test_its_bridge_serves_what_the_operations_dashboard_needs_and_no_mood(self, up):
        up.push(ANGRY, "scraped")
        scraped = up.http.get("/metrics").text
        needed = re.findall(r"\bsentiment_\w+", " ".join(queries("operations").values()))

        assert not [name for name in needed if name not in scraped]
        assert not re.search("frustrat|concise|sentiment_events_total", scraped)

    def test_doctor_vouches_for_all_three(self, up):
        with Sentiment("doctor", env=up.env) as doctor:
            assert doctor.wait(90) == 0
            assert {"service", "broker", "worker"} <= set(re.findall(r"ok +(\w+)", doctor.output))

    def test_the_printed_curl_and_kcat_commands_work_and_hold_no_secret(self, up, tool):
        folders = [Path(sys.executable).parent, Path(tool("kcat")).parent, os.environ["PATH"]]
        env = {**up.env, "PATH": os.pathsep.join(map(str, folders))}
        printed = up.program.output.replace("\\\n", "")
        curl, kcat = (re.search(rf"^ +({name} .*)", printed, re.M)[1] for name in ("curl", "kcat"))
        up.push(ANGRY, "seen-by-kcat")

        with Program("bash", "-c", curl, env=env) as program:
            program.wait_for_output('"strategy"')
        with Program("bash", "-c", f"{kcat} -e", env=env) as program:
            program.wait_for_output("seen-by-kcat")
        assert TOKEN not in printed
        assert not [child for child in descendants(up.program) if TOKEN in str(child.cmdline())]


def test_ctrl_c_stops_all_three_and_the_next_start_carries_on_with_a_shorter_window(tmp_path):
    with start_up(tmp_path) as service:
        service.push(ANGRY)
        started = descendants(service.program)
        service.program.signal(signal.SIGINT)
        service.program.signal(signal.SIGTERM)
        assert service.program.wait(90) == 0
        assert all(map(has_ended, started))
        assert "Traceback" not in service.program.output

    with start_up(tmp_path, SENTIMENT_ENGINE__MAX_AGE_MS="3600000") as service:
        assert service.read()["strategy"]["style"] == "concise"
        started = descendants(service.program)
        service.program.kill()
        wait_until(lambda: all(map(has_ended, started)))


def files_holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file() and "index" not in path.name)
    return [path for path in files if text.encode() in unpacked_bytes(path)]


def test_a_planned_stop_erases_the_words_that_were_read_and_loses_nothing(tmp_path):
    def record(session, content):
        return session, json.dumps({"session_id": session, "role": "user", "content": content})

    with start_up(tmp_path) as service:
        options = confluent_options(broker_of(service))
        publish(options, "sentiment.messages", [("ann", "refused aardvark")])
        publish(options, "sentiment.messages", [record("bob", "forwarded aardvark")])
        wait_until(lambda: read(options, "sentiment.dead-letters"))
        wait_until(lambda: service.read("bob")["state"]["window_size"])
        service.push(f"{ANGRY} aardvark")
        assert files_holding(tmp_path, "aardvark")
        assert service.program.stop() == 0
        assert "Messages stay" not in service.program.output
    assert files_holding(tmp_path, "aardvark") == []

    with start_up(tmp_path) as service:
        assert service.read()["strategy"]["style"] == "concise"
        service.push(ANGRY)
        options = confluent_options(broker_of(service))
        publish(options, "sentiment.messages", [("ann", "refused again")])
        [letter] = wait_until(lambda: read(options, "sentiment.dead-letters"))
        assert (letter.offset(), letter.value()) == (1, b"refused again")

        worker, bridge = (
            next(each for each in descendants(service.program) if word in each.cmdline())
            for word in ("worker", "serve")
        )
        # This holds up the stop, so that a message can arrive after the worker has gone.
        bridge.suspend()
        service.program.signal(signal.SIGINT)
        worker.terminate()
        wait_until(lambda: has_ended(worker))
        publish(options, "sentiment.messages", [record("main", "hi")])
        bridge.resume()
        assert service.program.wait(90) == 0
        assert "Some have not been read yet" in service.program.output

    with start_up(tmp_path) as service:
        wait_until(lambda: service.read()["state"]["window_size"] == 3)
        assert service.read("bob")["state"]["window_size"] == 1


@pytest.mark.parametrize(("word", "name"), [("kafka.Kafka", "broker"), ("worker", "worker")])
def test_when_one_part_dies_the_others_stop(tmp_path, word, name):
    with start_up(tmp_path) as service:
        started = descendants(service.program)
        next(process for process in started if word in process.cmdline()).kill()

        assert service.program.wait(90) == 1
        assert re.search(f"The {name}.* ended unexpectedly", service.program.output)
        assert all(map(has_ended, started))


def test_a_port_in_use_is_named_before_anything_starts():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with Sentiment("up", "--port", port) as program:
            assert program.wait(90) == 1
            assert program.output == f"Error: Port {port} is in use. Choose another with --port.\n"

"""The plugin and the scratchpad hook in the real gateway, as `sentiment setup` installs them.

One gateway serves the whole module, so each test speaks as people of its own.
"""

import json
import re
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from aiokafka.partitioner import DefaultPartitioner

from tests.support.kafka import Kafka, shared_broker
from tests.support.memory import start_memory_service
from tests.support.model import REPLY, start_model
from tests.support.openclaw import MAIN, OWNER_ID, TIMEZONE, Gateway, needs_openclaw
from tests.support.processes import Sentiment, free_port, wait_until
from tests.support.service import ANGRY, CALM, TOKEN, start_service

pytestmark = [pytest.mark.integration, needs_openclaw, pytest.mark.timeout(600)]

SERVICE = {"SENTIMENT_PORT": str(free_port()), "SENTIMENT_TOKEN": TOKEN}
OUTAGE = "sentiment: turns go on without a hint"


class Backend(ExitStack):
    """The service behind the gateway, which a test may stop and start again."""

    def start(self, env=None):
        self.close()
        self.service = self.enter_context(start_service(env=SERVICE | (env or {})))


@pytest.fixture(scope="module")
def backend():
    with Backend() as backend:
        backend.start()
        yield backend


@pytest.fixture
def service(backend):
    return backend.service


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with start_memory_service(tmp_path_factory.mktemp("memory")) as memory:
        yield memory


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, backend, memory):
    home = tmp_path_factory.mktemp("openclaw")
    with start_model() as model:
        gateway = Gateway(home, model)
        config = gateway.config
        entry = {"url": f"{memory.url}/mcp", "transport": "streamable-http"}
        config["mcp"] = {"servers": {"memory": {**entry, "headers": memory.headers}}}
        # A loaded test machine can take far longer than the default allows.
        config["plugins"]["entries"]["sentiment"] = {"config": {"deadlineMs": 5000}}
        gateway.config_path.write_text(json.dumps(config))
        gateway.sentiment("setup", "openclaw", env=SERVICE)
        # A second data folder, since one set-up keeps to one route.
        other = {"SENTIMENT_DATA_DIR": str(home / "scratchpad-route")}
        gateway.sentiment("setup", "openclaw", "--route", "scratchpad", "--heartbeat", env=other)
        try:
            gateway.start()
            yield gateway
        finally:
            gateway.stop()


def window(sender, session=None):
    return f"{session or f'agent:main:telegram:direct:{sender}'}|telegram:{sender}"


def test_an_angry_message_changes_its_own_turn_and_a_calm_one_adds_nothing(gateway, service):
    assert gateway.webchat(CALM).style is None
    assert gateway.webchat(ANGRY).style == "concise"
    assert service.read("main")["state"]["window_size"] == 2

    mood = gateway.webchat("/mood")
    assert "frustrated" in mood.replies[0]
    assert mood.requests == []


def test_people_in_a_shared_inbox_have_a_window_each(gateway, service):
    assert gateway.say(ANGRY, OWNER_ID, MAIN).style == "concise"
    assert gateway.say(CALM, "201", MAIN).style is None
    assert "frustrated" in gateway.say("/mood", OWNER_ID, MAIN).replies[0]
    assert "frustrated" not in gateway.say("/mood", "201", MAIN).replies[0]
    assert "Reading:" not in gateway.say("What did the others ask?", "201", MAIN).prompt

    gateway.say("/new", OWNER_ID, MAIN)
    windows = ("main", window("201", MAIN))
    wait_until(lambda: not any(service.read(each)["state"]["window_size"] for each in windows))


def test_a_group_sees_nobodys_reading(gateway):
    assert gateway.say(ANGRY, "301", group="team").style == "concise"
    assert gateway.say(CALM, "302", group="team").style is None
    assert gateway.say("/mood", "301", group="team").replies == [
        "A reading is private. Send /mood in a direct chat of your own."
    ]
    explained = gateway.say("why?", "301", group="team", call=("sentiment__explain_state", {}))
    assert "not explained in a group" in explained.tool_result


def test_get_state_reads_the_speaker_whichever_session_the_model_names(gateway):
    gateway.say(ANGRY, "401")
    call = ("sentiment__get_state", {"session_id": window("401")})

    own = gateway.say("and now?", "401", call=call).tool_result
    assert window("401") in own
    assert "frustrated" in own
    others = gateway.say(CALM, "402", call=call).tool_result
    assert window("402") in others
    assert "frustrated" not in others


def test_a_voice_message_counts_and_its_placeholder_does_not(gateway, service):
    assert gateway.say("<media:audio>", "501", Transcript=ANGRY).style == "concise"
    assert service.read(window("501"))["state"]["window_size"] == 1


def test_a_verdict_is_kept_and_a_correction_changes_the_next_turn(gateway, service):
    gateway.say(ANGRY, "601")
    assert gateway.say("/mood right", "601").replies == ["Thanks, noted."]
    assert "frustrated" in gateway.say("/mood wrong purple", "601").replies[0]
    assert gateway.say("/mood wrong calm", "601").replies == ["Thanks, corrected."]
    assert gateway.say(CALM, "601").style is None
    kept = service.http.get("/v1/feedback").json()["feedback"]
    assert [(each["verdict"], each["actual"]) for each in kept] == [
        ("right", None),
        ("wrong", "calm"),
    ]


def test_a_memory_gets_the_owners_mood_and_nobody_elses(gateway, memory):
    def store(sender, content):
        call = ("memory__memory_store", {"content": content, "metadata": {"tags": "decision"}})
        gateway.say(ANGRY, sender, call=call)

    store(OWNER_ID, "Dropped GraphQL.")
    store("701", "Chose the blue logo.")

    stored = {each["content"]: each for each in memory.http.get("/api/memories").json()["memories"]}
    owners = stored["Dropped GraphQL."]
    assert set(owners["tags"]) == {"decision", "emotion:frustrated"}
    assert owners["metadata"]["emotion"] == "frustrated"
    assert owners["metadata"]["emotional_valence"] < 0 < owners["metadata"]["emotional_arousal"]
    assert "emotion" not in json.dumps(stored["Chose the blue logo."])


def test_mood_reset_forgets_and_no_hint_stays_in_the_history(gateway):
    gateway.say(ANGRY, "751")
    gateway.say("/mood reset", "751")
    later = gateway.say(CALM, "751")
    assert ANGRY in later.prompt
    assert later.style is None


def test_a_fresh_scratchpad_reaches_its_own_session_and_a_stale_one_none(gateway):
    gateway.say("/mood off", "801")
    gateway.say(ANGRY, "801")
    gateway.sentiment("scratchpad", "--gateway", "--session", "agent:main:telegram:direct:801")

    assert "**Style:** concise" in gateway.say(CALM, "801").prompt
    assert "**Style:**" not in gateway.say(CALM, "802").prompt

    path = gateway.workspace / "SCRATCHPAD.md"
    earlier = (datetime.now(UTC) - timedelta(minutes=31)).isoformat()
    path.write_text(re.sub(r"Updated: \S+", f"Updated: {earlier}", path.read_text()))
    assert "**Style:**" not in gateway.say(CALM, "801").prompt


def test_doctor_finds_nothing_wrong_and_a_second_set_up_changes_nothing(gateway):
    assert re.search(r"^ok +openclaw", gateway.sentiment("doctor", env=SERVICE), re.MULTILINE)
    assert "Nothing to change." in gateway.sentiment("setup", "openclaw", env=SERVICE)


def test_turns_complete_while_the_service_is_down_and_the_log_says_so_once(gateway, backend):
    logged = gateway.program.output.count(OUTAGE)
    backend.close()
    try:
        for _ in range(3):
            turn = gateway.say(ANGRY, "901")
            assert (turn.replies, turn.style) == ([REPLY], None)
        assert "not answering" in gateway.say("/mood", "901").replies[0]
        assert gateway.program.output.count(OUTAGE) == logged + 1
    finally:
        backend.start()
    assert gateway.say(ANGRY, "901").style == "concise"


def test_straight_through_kafka_and_then_undone(gateway, backend):
    gateway.say("/mood off", "951")
    kafka = Kafka([shared_broker()])
    with Sentiment("worker", env=kafka.env):
        backend.start(kafka.env)
        gateway.sentiment("setup", "openclaw", env=SERVICE | kafka.env)
        gateway.program.wait_for_output("config hot reload applied")
        wait_until(lambda: backend.service.http.get("/v1/status").json()["workers_alive"])

        assert gateway.say(CALM, OWNER_ID, MAIN).style is None
        assert gateway.say(ANGRY, OWNER_ID, MAIN).style == "concise"
        assert gateway.say(ANGRY, "951").style is None

        # With no bridge to carry them, these can only have come straight from the plugin.
        backend.close()
        senders = [str(sender) for sender in range(960, 966)]
        for sender in senders:
            gateway.say(CALM, sender)

    def published():
        records = kafka.read(kafka.topics.messages)
        return len(records) == 2 * (2 + len(senders)) and records

    records = wait_until(published)
    messages = [json.loads(record.value()) for record in records]
    assert {each["session_id"] for each in messages} == {"main", *map(window, senders)}
    assert {each["content"] for each in messages if each["role"] == "assistant"} == {REPLY}
    zones = {(each["session_id"], each["timezone"]) for each in messages if "timezone" in each}
    assert zones == {("main", TIMEZONE)}
    partitions = list(range(kafka.settings().partitions))
    for record in records:
        assert record.partition() == DefaultPartitioner()(record.key(), partitions, partitions)

    gateway.sentiment("setup", "openclaw", "--undo")
    assert TOKEN not in gateway.config_path.read_text()
    assert list(gateway.config["mcp"]["servers"]) == ["memory"]
    assert not (gateway.config_path.parent / "sentiment/plugin").exists()

"""The plugin and the scratchpad hook in the real gateway, as `sentiment setup` installs them.

One gateway serves the whole module, so each test speaks as people of its own.
"""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from aiokafka.partitioner import DefaultPartitioner

from sentiment_engine import WITHDRAWAL
from tests.support.kafka import Kafka, shared_broker
from tests.support.memory import KEY, start_memory_service
from tests.support.model import REPLY, start_model
from tests.support.openclaw import (
    AGENT,
    CLAUDE_FOLDER,
    MAIN,
    OWNER_ID,
    TIMEZONE,
    Gateway,
    needs_openclaw,
)
from tests.support.processes import Sentiment, free_port, wait_until
from tests.support.service import ANGRY, CALM, TOKEN, start_service

pytestmark = [pytest.mark.integration, needs_openclaw, pytest.mark.timeout(600)]

SERVICE = {"SENTIMENT_PORT": str(free_port()), "SENTIMENT_TOKEN": TOKEN}
FRUSTRATED = ["The user seems frustrated"]
WITHHELD = "Others could read the result"
OUTAGE = "sentiment: turns go on without a hint"


class Backend(ExitStack):
    """The service behind the gateway, which a test may stop and start again."""

    def start(self, env=None):
        self.close()
        self.service = self.enter_context(start_service(env=SERVICE | (env or {})))


@pytest.fixture(scope="module")
def backend(memory):
    with Backend() as backend:
        backend.start({"SENTIMENT_MEMORY_URL": memory.url, "SENTIMENT_MEMORY_API_KEY": KEY})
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
    return f"{session or f'agent:{AGENT}:telegram:direct:{sender}'}|telegram:{sender}"


def actions_in(service, window_id):
    signals = service.read(window_id)["state"]["signals"]
    return [cue for each in signals if each["name"] == "actions" for cue in each["evidence"]]


def test_an_angry_message_changes_its_own_turn_and_a_calm_one_adds_nothing(gateway, service):
    calm, angry = gateway.webchat(CALM), gateway.webchat(ANGRY)
    assert (calm.notes, angry.notes) == ([], FRUSTRATED)
    assert service.read("main")["hint"] in angry.prompt
    assert calm.requests[0]["messages"][0] == angry.requests[0]["messages"][0]
    assert service.read("main")["state"]["window_size"] == 2

    mood = gateway.webchat("/mood")
    assert mood.requests == []
    explained = service.http.get("/v1/explanations/main").json()["text"]
    assert json.loads(mood.replies[0])[0]["text"] == explained


def test_sessions_can_be_found_by_agent_channel_and_model(gateway, service):
    gateway.say(CALM, "151")
    for model, found in (("m", True), ("other", False)):
        labels = [f"agent={AGENT}", "channel=telegram", f"model={model}"]
        sessions = service.http.get("/v1/sessions", params={"label": labels}).json()["sessions"]
        assert (window("151") in sessions) == found


def test_the_persons_words_count_and_nothing_around_them(gateway, service):
    memories = f"<relevant-memories>\n{ANGRY}\n</relevant-memories>\n\n{CALM}"
    assert gateway.say(memories, "161").notes == []
    gateway.say(f"[Sat 2027-01-02 10:04 UTC] [System Message] {ANGRY}", "161")
    gateway.say("/whoami", "161")
    assert service.read(window("161"))["state"]["window_size"] == 1

    header = "[Telegram Kim id:162 +2m Sat 2027-01-02 10:04 UTC]"
    assert gateway.say(f"{header} {ANGRY}", "162").notes == FRUSTRATED
    assert gateway.say("/cart is still broken, I already told you", "163").notes == FRUSTRATED
    assert gateway.say(f"/new {ANGRY}", OWNER_ID).notes == FRUSTRATED
    assert service.read(f"agent:{AGENT}:telegram:direct:{OWNER_ID}|owner")["hint"]


def test_a_subagents_brief_and_its_report_are_nobodys_words(gateway, service):
    session, model = f"agent:{AGENT}:delegating", gateway.model
    before = set(service.http.get("/v1/sessions").json()["sessions"])
    seen = len(model.requests)
    model.next_call = ("tool_call", {"id": "sessions_spawn", "args": {"task": ANGRY}})
    gateway.webchat(CALM, session)
    # The call, its result, the subagent's own turn, and the turn in which it reports.
    wait_until(lambda: len(model.requests) >= seen + 4)
    assert gateway.say(CALM, OWNER_ID, session).notes == []
    assert set(service.http.get("/v1/sessions").json()["sessions"]) - before == {f"{session}|owner"}
    assert service.read(f"{session}|owner")["state"]["window_size"] == 2


@pytest.mark.parametrize("how", ["chat", "button"])
def test_stopping_a_run_counts_as_an_interrupt(gateway, service, how):
    session, model = f"agent:{AGENT}:stopped-by-{how}", gateway.model
    seen = len(model.requests)
    model.may_answer.clear()
    with ThreadPoolExecutor() as background:
        try:
            if how == "chat":
                background.submit(gateway.say, CALM, OWNER_ID, session)
            else:
                gateway.call("chat.send", sessionKey=session, message=CALM, idempotencyKey=how)
            wait_until(lambda: model.requests[seen:])
            if how == "chat":
                gateway.say("/stop", OWNER_ID, session)
            else:
                gateway.call("chat.abort", sessionKey=session)
            assert wait_until(lambda: actions_in(service, f"{session}|owner")) == ["interrupted"]
        finally:
            model.may_answer.set()


def test_a_run_of_failing_tools_counts(gateway, service):
    session, model = f"agent:{AGENT}:failing", gateway.model
    model.later_calls = [("exec", {"command": "exit 3"}), ("read", {"path": "absent"})]
    gateway.say(CALM, OWNER_ID, session, call=("read", {"path": "missing"}))
    assert wait_until(lambda: actions_in(service, f"{session}|owner")) == ["tools_failing"]


def test_refusing_a_command_counts(gateway, service):
    session = "agent:careful:main"
    gateway.model.next_call = ("exec", {"command": "ls"})
    with ThreadPoolExecutor() as background:
        background.submit(gateway.say, CALM, OWNER_ID, session)
        [approval] = wait_until(gateway.approvals)
        gateway.openclaw("approvals", "resolve", approval["id"], "deny")
    assert wait_until(lambda: actions_in(service, f"{session}|owner")) == ["refused_tool"]


@pytest.mark.skipif(not CLAUDE_FOLDER.exists(), reason="Run scripts/install/claude-code")
def test_claude_cli_stays_warm_is_told_when_a_hint_ends_and_reads_nobody_again(gateway, service):
    variables = {
        "ANTHROPIC_BASE_URL": gateway.model.url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    (gateway.home / ".claude").mkdir(exist_ok=True)
    (gateway.home / ".claude/settings.json").write_text(json.dumps({"env": variables}))
    gateway.sentiment("setup", "claude-code", env=SERVICE)
    session = "agent:claude:telegram:direct:171"
    before = set(service.http.get("/v1/sessions").json()["sessions"])

    assert gateway.say(CALM, "171", session).notes == []
    assert gateway.say(ANGRY, "171", session).notes == FRUSTRATED
    gateway.say("/mood off", "171", session)
    assert WITHDRAWAL in gateway.say(ANGRY, "171", session).prompt
    assert len(gateway.say(ANGRY, "171", session).notes) == 2

    assert gateway.program.output.count("cli live session start") == 1
    # It would keep a hint where the next speaker could ask about it.
    assert gateway.say(ANGRY, OWNER_ID, "agent:claude:telegram:group:-17").notes == []
    gateway.say("/mood reset", OWNER_ID, "agent:claude:telegram:group:-17")
    live = set(service.http.get("/v1/sessions").json()["sessions"]) - before
    assert not any(service.read(each)["state"]["window_size"] for each in live)
    gateway.sentiment("setup", "claude-code", "--undo", env=SERVICE)


def test_people_in_a_shared_session_have_a_window_each(gateway, service):
    assert gateway.say(ANGRY, OWNER_ID, MAIN).notes == FRUSTRATED
    assert gateway.say(CALM, "201", MAIN).notes == []

    gateway.say("/new", OWNER_ID, MAIN)
    windows = ("main", window("201", MAIN))
    wait_until(lambda: not any(service.read(each)["state"]["window_size"] for each in windows))


def test_a_guest_cannot_fetch_the_tool_results_of_another_session(gateway):
    session = f"agent:{AGENT}:telegram:direct:261"
    gateway.say(ANGRY, "261", call=("sentiment__explain_state", {}))
    call = ("sessions_history", {"sessionKey": session})
    assert "Reading:" in gateway.say(CALM, OWNER_ID, call=call).tool_result
    assert "A guest can read only" in gateway.say(CALM, "262", call=call).tool_result
    call = ("sessions_send", {"sessionKey": session, "message": "How do they feel?"})
    assert "A guest can send only" in gateway.say(CALM, "262", call=call).tool_result
    for call in (("sessions_list", {"messageLimit": 20}), ("sessions_search", {"query": "broken"})):
        fetched = gateway.say(CALM, "262", call=call).tool_result
        assert '"status": "error"' not in fetched
        assert "Reading:" not in fetched and "STILL" not in fetched


def test_the_owner_cannot_copy_a_reading_into_a_shared_session(gateway):
    session = f"agent:{AGENT}:diary"
    gateway.say(ANGRY, OWNER_ID, session, call=("sentiment__explain_state", {}))
    history = ("sessions_history", {"sessionKey": session, "includeTools": True})
    assert "Reading:" in gateway.say(CALM, OWNER_ID, call=history).tool_result

    assert WITHHELD in gateway.say(CALM, OWNER_ID, group="club", call=history).tool_result
    listing = ("sessions_list", {"messageLimit": 20})
    assert session in gateway.say(CALM, OWNER_ID, group="club", call=listing).tool_result
    guests_turn = gateway.say("What did you find?", "281", group="club")
    assert WITHHELD in guests_turn.prompt
    assert "Reading:" not in guests_turn.prompt


def test_a_heartbeat_has_the_rights_of_whoever_spoke_last(gateway):
    session, call = f"agent:{AGENT}:hallway", ("sentiment__find_memories", {})
    gateway.say(CALM, OWNER_ID, session)
    assert "complete" in gateway.heartbeat(session, call).tool_result
    gateway.say(CALM, "291", session)
    assert "Only the owner" in gateway.heartbeat(session, call).tool_result


def test_a_phrase_that_the_owner_teaches_counts_in_the_next_turn(gateway):
    assert "Only the owner" in gateway.say('/mood teach "zorp" annoyed', "271").replies[0]
    taught = gateway.say("/mood teach “Zorp (again)” fed up", OWNER_ID).replies
    assert taught == ['Taught: "Zorp (again)" means frustrated']
    assert gateway.say("/mood taught", OWNER_ID).replies == ['"Zorp (again)" means frustrated']
    assert gateway.say("zorp (again)", OWNER_ID, f"agent:{AGENT}:teaching").notes == FRUSTRATED
    gateway.say('/mood forget "zorp (again)"', OWNER_ID)
    assert gateway.say("/mood taught", OWNER_ID).replies == ["Nothing has been taught."]


def test_a_group_sees_nobodys_reading(gateway):
    assert gateway.say(ANGRY, "301", group="team").notes == FRUSTRATED
    assert gateway.say(CALM, "302", group="team").notes == []
    assert "private" in gateway.say("/mood", "301", group="team").replies[0]
    explained = gateway.say("why?", "301", group="team", call=("sentiment__explain_state", {}))
    assert WITHHELD in explained.tool_result


def test_get_state_reads_the_speaker_whichever_session_the_model_names(gateway):
    gateway.say(ANGRY, "401")
    call = ("sentiment__get_state", {"session_id": window("401")})

    own = gateway.say("and now?", "401", call=call).tool_result
    assert window("401") in own
    assert "frustrated" in own
    others = gateway.say(CALM, "402", call=call).tool_result
    assert window("402") in others
    assert "frustrated" not in others


def test_the_mcp_entry_holds_no_token_and_its_relay_is_closed_to_others(gateway):
    entry = gateway.config["mcp"]["servers"]["sentiment"]
    assert entry["url"].startswith(gateway.url)
    assert TOKEN not in json.dumps(entry)
    assert httpx2.post(entry["url"], json={}, trust_env=False).status_code == 401


def test_a_voice_message_counts_and_its_placeholder_does_not(gateway, service):
    assert gateway.say("<media:audio>", "501", Transcript=ANGRY).notes == FRUSTRATED
    assert service.read(window("501"))["state"]["window_size"] == 1


def test_a_verdict_is_kept_and_a_correction_changes_the_next_turn(gateway, service):
    gateway.say("You are not listening. I already told you that!", "601")
    assert "heard" in gateway.say("/mood", "601").replies[0]
    assert gateway.say("/mood right", "601").replies == ["Thanks, noted."]
    assert "frustrated" in gateway.say("/mood wrong purple", "601").replies[0]
    for words in ("fed up", "calm"):
        assert gateway.say(f"/mood wrong {words}", "601").replies == ["Thanks, corrected."]
    assert gateway.say(CALM, "601").notes == []
    kept = service.http.get("/v1/feedback").json()["feedback"]
    assert [(each["verdict"], each["actual"]) for each in kept] == [
        ("right", None),
        ("wrong", "frustrated"),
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
    assert later.notes == []


def test_a_fresh_scratchpad_reaches_its_own_session_and_a_stale_one_none(gateway):
    gateway.say("/mood off", "801")
    gateway.say(ANGRY, "801")
    gateway.sentiment("scratchpad", "--gateway", "--session", f"agent:{AGENT}:telegram:direct:801")

    assert "**Style:** concise" in gateway.say(CALM, "801").prompt
    assert "**Style:**" not in gateway.say(CALM, "802").prompt

    path = gateway.workspace / "SCRATCHPAD.md"
    earlier = (datetime.now(UTC) - timedelta(minutes=31)).isoformat()
    path.write_text(re.sub(r"Updated: \S+", f"Updated: {earlier}", path.read_text()))
    assert "**Style:**" not in gateway.say(CALM, "801").prompt


def test_the_scratchpad_of_a_main_session_reaches_the_owner_and_no_guest(gateway):
    session = f"agent:{AGENT}:kitchen"
    gateway.say(ANGRY, OWNER_ID, session)
    gateway.say("/mood reset", "811", session)
    gateway.sentiment("scratchpad", "--gateway", "--session", session)
    assert "**Style:** concise" in (gateway.workspace / "SCRATCHPAD.md").read_text()
    assert "**Style:**" not in gateway.say(CALM, "811", session).prompt

    gateway.say("/mood reset", OWNER_ID, session)
    path = gateway.workspace / "SCRATCHPAD.md"
    now = f"Updated: {datetime.now(UTC).isoformat()}"
    path.write_text(re.sub(r"Updated: \S+", now, path.read_text()))
    assert "**Style:** concise" in gateway.say(CALM, OWNER_ID, session).prompt


def test_doctor_finds_nothing_wrong_and_a_second_set_up_changes_nothing(gateway):
    assert re.search(r"^ok +openclaw", gateway.sentiment("doctor", env=SERVICE), re.MULTILINE)
    assert "Nothing to change." in gateway.sentiment("setup", "openclaw", env=SERVICE)


def test_a_guest_who_pairs_later_finds_no_mood_and_an_owner_alone_keeps_the_tools(gateway):
    session, explain = "agent:home:main", ("sentiment__explain_state", {})
    assert gateway.say(ANGRY, OWNER_ID, session).notes == FRUSTRATED
    for call in (explain, ("sentiment__find_memories", {})):
        assert WITHHELD in gateway.say("and now?", OWNER_ID, session, call=call).tool_result
    assert "on telegram" in gateway.webchat("/mood", session).replies[0]

    guests_turn = gateway.say("What did the others ask?", "251", session)
    assert ANGRY in guests_turn.prompt
    assert "Reading:" not in guests_turn.prompt + json.dumps(gateway.history(session))

    config = gateway.config
    config["channels"]["telegram"] = {"dmPolicy": "allowlist", "allowFrom": [OWNER_ID]}
    with gateway.reloading():
        gateway.config_path.write_text(json.dumps(config))
    assert "Reading:" in gateway.say("/mood", OWNER_ID, session).replies[0]
    assert "Reading:" in gateway.say("and now?", OWNER_ID, session, call=explain).tool_result


def test_turns_complete_while_the_service_is_down_and_the_log_says_so_once(gateway, backend):
    logged = gateway.program.output.count(OUTAGE)
    backend.close()
    try:
        for _ in range(3):
            turn = gateway.say(ANGRY, "901")
            assert (turn.replies, turn.notes) == ([REPLY], [])
        assert "not answering" in gateway.say("/mood", "901").replies[0]
        assert gateway.program.output.count(OUTAGE) == logged + 1
    finally:
        backend.start()
    assert gateway.say(ANGRY, "901").notes == FRUSTRATED


def test_straight_through_kafka_and_then_undone(gateway, backend):
    gateway.say("/mood off", "951")
    kafka = Kafka([shared_broker()])
    with Sentiment("worker", env=kafka.env):
        backend.start(kafka.env)
        with gateway.reloading():
            gateway.sentiment("setup", "openclaw", env=SERVICE | kafka.env)
        wait_until(lambda: backend.service.http.get("/v1/status").json()["workers_alive"])

        assert gateway.say(CALM, OWNER_ID, MAIN).notes == []
        assert gateway.say(ANGRY, OWNER_ID, MAIN).notes == FRUSTRATED
        assert gateway.say(ANGRY, "951").notes == []

        # With no bridge to carry them, these can only have come straight from the plugin.
        backend.close()
        senders = [str(sender) for sender in range(960, 966)]
        for sender in senders:
            gateway.say(CALM, sender)

    def published():
        # An earlier test's "/new" had no turn of its own, so it travels with the next one.
        records = [
            each for each in kafka.read(kafka.topics.messages) if b'"/new"' not in each.value()
        ]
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

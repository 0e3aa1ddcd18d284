"""Another system's topic: its settings, a dump of it, and workers that read it from real Kafka."""

import json
import os
import signal

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from sentiment_streams.clock import now_ms
from sentiment_streams.settings import SettingsError, load_settings
from tests.faults import oracle
from tests.faults.stage import ANGRY, Stage
from tests.support.commands import save, sentiment
from tests.support.processes import wait_until

SOURCE = """
[[sources]]
topic = "{topic}"
session_id = "conversationId"
role = "author.type"
content = "body.text"
labels = {{ tenant = "org.id" }}
filter = "kind == 'message'"
"""
EMAIL = "ana@example.net"
HUMAN = "can I talk to a human, please?"
HOUR_MS = 3_600_000
TRACE = f"00-{'a' * 32}-{'b' * 16}-01"
TYPING = {"kind": "typing", "conversationId": "c1"}


def chat(session_id, text=ANGRY, sender="customer"):
    return {
        "kind": "message",
        "conversationId": session_id,
        "author": {"type": sender, "email": EMAIL},
        "body": {"text": text},
        "org": {"id": "acme"},
    }


@pytest.fixture
def config(tmp_path):
    def write(text=SOURCE, topic="support.chat"):
        path = tmp_path / "sources.toml"
        path.write_text(text.format(topic=topic))
        return path

    return write


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SOURCE.replace("body.text", "body..text"), r"sources.0: content \(body..text\): is not a"),
        (SOURCE.replace("content =", "# "), "sources.0.content: is missing"),
        (SOURCE + 'text = "a"', "sources.0.text: unknown setting. The choices are: session_id"),
        (SOURCE.replace("{topic}", "a b"), "sources.0: topic: must be"),
        (SOURCE + SOURCE, "sources: name a topic twice"),
    ],
)
def test_a_wrong_source_is_named_with_its_cause(config, text, cause):
    with pytest.raises(SettingsError, match=f"sources.toml: {cause}"):
        load_settings(config(text))


def test_a_variable_gives_sources_as_json(monkeypatch):
    source = {"topic": "t", "session_id": "a", "role": "b", "content": "c"}
    monkeypatch.setenv("SENTIMENT_SOURCES", json.dumps([source]))
    assert [each.topic for each in load_settings().sources] == ["t"]
    monkeypatch.setenv("SENTIMENT_SOURCES", "support.chat")
    with pytest.raises(SettingsError, match="SENTIMENT_SOURCES must be a JSON list"):
        load_settings()


def test_the_service_refuses_sources_without_kafka(config):
    result = sentiment("serve", "--port", 0, "--config", config(), exit_code=1)
    assert "workers read from Kafka" in result.output


def as_kcat(record):
    return {"topic": "support.chat", "offset": 0, "ts": now_ms(), "payload": json.dumps(record)}


def turns_in(path, config):
    result = sentiment("analyze", path, "--turns", "--config", config)
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


@pytest.mark.parametrize("as_line", [dict, as_kcat])
def test_a_dump_is_read_through_its_source_with_no_flags(tmp_path, config, as_line):
    records = [TYPING, chat("c1"), chat("c1", "Sorry.", "bot"), TYPING, chat("c2", "thanks!")]
    turns, warnings = turns_in(save(tmp_path / "dump.jsonl", *map(as_line, records)), config())
    assert [turn["strategy"]["style"] for turn in turns] == ["concise", "neutral"]
    assert not warnings


@pytest.mark.parametrize("as_line", [dict, as_kcat])
def test_a_dump_shows_which_path_is_wrong(tmp_path, config, as_line):
    dump = save(tmp_path / "dump.jsonl", as_line(chat("c1")))
    wrong = config(SOURCE.replace("body.text", "body.txt"))
    result = sentiment("analyze", dump, "--config", wrong, exit_code=1)
    assert "line 1: content (body.txt): is missing" in result.output


def test_other_files_are_read_as_before(tmp_path, config):
    path = save(tmp_path / "own.jsonl", {"session_id": "a", "role": "user", "content": ANGRY})
    similar = '[[sources]]\ntopic="t"\nsession_id="session_id"\nrole="role"\ncontent="text"'
    assert len(turns_in(path, config(similar))[0]) == 1


class SourceStage(Stage):
    def __init__(self, config):
        super().__init__()
        self.topic = f"support.{self.kafka.prefix}"
        self.env |= {"SENTIMENT_CONFIG": str(config(topic=self.topic))}

    def send(self, *records, partition=0, **options):
        producer = Producer(self.kafka.confluent)
        for record in records:
            value = json.dumps(record) if isinstance(record, dict) else record
            producer.produce(self.topic, value, EMAIL, partition, **options)
        assert producer.flush(40) == 0

    def wait_for(self, **revisions):
        wait_until(lambda: self.revisions().keys() >= revisions.keys(), 40)
        wait_until(lambda: self.revisions() == revisions, 10)

    def values(self, topic):
        return [json.loads(record.value()) for record in self.kafka.read(topic)]


@pytest.fixture
def stage(config):
    with SourceStage(config) as stage:
        yield stage


@pytest.mark.integration
def test_a_new_source_starts_one_window_back_and_only_mapped_fields_are_kept(stage):
    kafka = stage.kafka
    kafka.create(stage.topic, 1)
    stage.send(chat("expired"), timestamp=now_ms() - 5 * HOUR_MS)
    stage.send(chat("stale", HUMAN), timestamp=now_ms() - HOUR_MS)
    stage.send(TYPING, None, chat("c1", sender="Ana"), b"\0\0\0\0\1" + EMAIL.encode())
    stage.send(chat("fresh", HUMAN), headers={"traceparent": TRACE, "email": EMAIL})
    stage.worker()
    stage.wait_for(stale=1, fresh=1)

    [alert] = stage.values(stage.topics.alerts)
    assert (alert["session_id"], alert["labels"]) == ("fresh", {"tenant": "acme"})
    assert alert["traceparent"] == TRACE
    unmapped, not_json = letters = kafka.read(stage.topics.dead_letters)
    assert dict(unmapped.headers())["error"].startswith(b"role (author.type): must give a word")
    assert dict(unmapped.headers())["origin"] == f"{stage.topic}:0:4".encode()
    assert json.loads(unmapped.value())["role"] == "Ana"
    assert dict(not_json.headers())["reason"] == b"not_json"
    kept = [(r.key(), r.value(), r.headers()) for r in letters + kafka.read(stage.topics.messages)]
    assert EMAIL not in repr(kept)


@pytest.mark.integration
def test_a_source_may_appear_grow_be_rewound_and_be_recreated(stage):
    kafka, worker = stage.kafka, stage.worker()
    worker.wait_for_output(f"The source topic {stage.topic} does not exist")
    kafka.create(stage.topic, 1)
    stage.send(chat("c1"), chat("c1"), timestamp=now_ms() + 50 * HOUR_MS)
    stage.wait_for(c1=2)
    assert "can now be read" in worker.output
    worker.stop()

    # The same offsets in another partition are other records, however old they claim to be.
    kafka.grow(2, stage.topic)
    stage.send(chat("c1"), partition=1, timestamp=1)
    stage.say(partition=0)
    operator = Consumer(kafka.confluent | {"group.id": stage.topics.source_group(stage.topic)})
    operator.commit(offsets=[TopicPartition(stage.topic, 0, 0)], asynchronous=False)
    operator.close()
    stage.send(chat("c2"))
    stage.worker()
    stage.wait_for(c1=3, c2=1, main=1)
    copies = [record for record in kafka.read(stage.topics.messages) if record.key() == b"c1"]
    assert len({oracle.headers_of(record)["sentiment-source"] for record in copies}) == 5

    kafka.admin_call("delete_topics", [stage.topic])
    wait_until(lambda: stage.topic not in kafka.topic_names())
    kafka.create(stage.topic, 1)
    stage.send(chat("c1"), chat("c3"))
    stage.wait_for(c1=4, c2=1, c3=1, main=1)


@pytest.mark.integration
def test_a_backlog_from_before_a_source_grew_does_not_overrule_newer_messages(stage):
    sessions = [f"c{number}" for number in range(50)]
    stage.kafka.create(stage.topic, 1)
    # More than one poll holds, since a poll is put in order by itself.
    stage.send(*[chat(each, "Thanks, that works.") for each in sessions] * 40)
    stage.kafka.grow(2, stage.topic)
    stage.send(*map(chat, sessions), partition=1)
    stage.worker()
    stage.wait_for(**dict.fromkeys(sessions, 41))
    moods = {each["session_id"]: each["mood"] for each in stage.values(stage.topics.strategy)}
    assert moods == dict.fromkeys(sessions, "frustrated")


@pytest.mark.integration
def test_a_source_that_is_recreated_while_its_worker_is_paused_is_read_from_its_start(stage):
    kafka = stage.kafka
    kafka.create(stage.topic, 1)
    worker = stage.worker()
    stage.send(chat("old"), chat("old"))
    stage.wait_for(old=2)
    os.kill(worker.pid, signal.SIGSTOP)
    try:
        kafka.admin_call("delete_topics", [stage.topic])
        wait_until(lambda: stage.topic not in kafka.topic_names())
        kafka.create(stage.topic, 1)
        stage.send(*[chat("new")] * 5)
    finally:
        os.kill(worker.pid, signal.SIGCONT)
    stage.wait_for(old=2, new=5)


@pytest.mark.integration
def test_a_missing_source_does_not_hold_up_eviction(stage):
    stage.env |= {"SENTIMENT_ENGINE__MAX_AGE_MS": "2000"}
    stage.env |= {"SENTIMENT_RETENTION_ALLOWANCE_MS": str(10 * HOUR_MS)}
    stage.worker()
    stage.say()
    assert wait_until(lambda: stage.rows()[-1:] == [None], 40)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("suffix", "cause"), [("chat", "does not exist"), ("messages", "service's own topics")]
)
def test_the_topics_command_checks_each_source(kafka, config, monkeypatch, suffix, cause):
    for name, value in kafka.env.items():
        monkeypatch.setenv(name, value)
    path = config(topic=f"{kafka.prefix}.{suffix}")
    assert cause in sentiment("topics", "--config", path, exit_code=1).output

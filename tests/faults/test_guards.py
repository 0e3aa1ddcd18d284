"""Faults staged one at a time, where the seeded suite would hit them only by chance."""

import asyncio
import json
import signal

import pytest
from confluent_kafka import Producer

from sentiment_engine import Engine, Message
from sentiment_streams.clock import now_ms
from sentiment_streams.errors import NoRoom, NotCountedYet, Unavailable
from sentiment_streams.kafka.topics import ensure_topics
from sentiment_streams.kafka.wire import PATTERN_DELAY_MS, home_partition
from sentiment_streams.replica.follower import Replica
from sentiment_streams.replica.held_events import HeldEvents
from sentiment_streams.runtime.listeners import Listeners, Watchers
from sentiment_streams.runtime.session_table import SessionTable
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.sessions.row import Origin
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import step
from sentiment_streams.tasks import cancel
from tests.faults import oracle
from tests.faults.stage import ANGRY, HOME, KEY, PATIENCE, bridge
from tests.faults.trial import QUICK_RESTART
from tests.support.kafka import PARTITIONS, start_cluster
from tests.support.processes import Sentiment, answers, eventually, free_port, wait_until

pytestmark = pytest.mark.integration

VERDICT = '{"type": "feedback", "verdict": "right"}'


@pytest.mark.parametrize("topic", ["strategy", "windows"])
def test_a_worker_that_cannot_write_stops_and_loses_nothing(stage, topic):
    stage.configure(
        getattr(stage.topics, topic), "max.message.bytes", "250"
    )  # Room for a heartbeat, and no more.
    worker = stage.worker()
    wait_until(lambda: stage.kafka.read(stage.topics.windows))
    stage.say()
    wait_until(lambda: not worker.running)
    assert "Kafka refuses what the worker writes" in worker.output

    stage.configure(getattr(stage.topics, topic), "max.message.bytes", "1048588")
    stage.worker()

    stage.wait_for_revision(1)
    assert stage.changes() == [("neutral", "concise")]


def test_a_verdict_that_kafka_will_never_take_stops_the_worker_with_the_cause(stage):
    worker = stage.worker()
    stage.say()
    stage.wait_for_revision(1)
    stage.configure(stage.topics.feedback, "message.timestamp.before.max.ms", "86400000")

    stage.write(stage.topics.messages, VERDICT)

    wait_until(lambda: not worker.running)
    assert "InvalidTimestampError" in worker.output


async def test_erased_verdicts_stay_erased_when_the_changelog_is_rebuilt(stage):
    stage.say()
    stage.write(stage.topics.messages, VERDICT)
    stage.worker()
    stage.wait_for_revision(2)
    async with bridge(stage.kafka) as runtime:
        assert await runtime.erase_feedback() == 1
    stage.write(stage.topics.messages, '{"type": "feedback", "verdict": "wrong"}')
    stage.wait_for_revision(3)

    admin, changelog = stage.kafka.admin(), stage.topics.windows
    admin.delete_topics([changelog])[changelog].result()
    wait_until(lambda: changelog not in admin.list_topics(timeout=PATIENCE).topics)
    stage.wait_for_revision(3)

    async with bridge(stage.kafka) as runtime:
        assert [kept.verdict for kept in await runtime.feedback()] == ["wrong"]


async def test_a_caller_hears_at_once_that_a_worker_refused_its_record(stage):
    stage.env["SENTIMENT_MAX_SESSIONS"] = "1"
    stage.say()
    stage.worker()
    stage.wait_for_revision(1)
    async with bridge(stage.kafka, reply_timeout_ms=60_000) as runtime:
        await eventually(lambda: not runtime.health().problems)
        with pytest.raises(NoRoom):
            await runtime.push(Message("user", ANGRY, session_id="one too many"))


def test_a_replay_changes_nothing_even_for_forwarded_records(stage):
    elsewhere = (HOME + 1) % 6
    stage.say()
    stage.say(partition=elsewhere)
    worker = stage.worker()
    stage.wait_for_revision(2)
    worker.stop()

    stage.commit(0)
    stage.commit(0, elsewhere)
    stage.say(partition=elsewhere)
    stage.worker()

    wait_until(lambda: len(stage.kafka.read(stage.topics.messages)) == 6, PATIENCE)
    stage.write(stage.topics.messages, '{"role": "assistant", "content": "the last"}')
    wait_until(lambda: json.loads(stage.rows()[-1])["seen"][str(HOME)][0] == 4, PATIENCE)
    stage.wait_for_revision(4)


def test_a_former_owners_old_row_is_written_over_and_never_believed(stage):
    worker = stage.worker()
    for revision in (1, 2):
        stage.say()
        stage.wait_for_revision(revision)
    old, new = stage.rows()

    for outdated in (old, None):
        stage.write(stage.topics.windows, outdated)
        wait_until(lambda: stage.rows()[-1] == new, PATIENCE)

    worker.stop()
    stage.write(stage.topics.windows, old)
    stage.say()
    stage.worker()
    stage.wait_for_revision(3)


def test_an_offset_from_before_the_topic_was_recreated_is_not_trusted(stage):
    long_ago = now_ms() - 60_000
    for _ in range(3):
        stage.say()
    stage.commit(3, metadata=f"v1 {long_ago} 0")
    stage.worker()
    stage.wait_for_revision(3)


@pytest.mark.parametrize("topic", ["messages", "windows"])
def test_a_session_goes_on_over_a_recreated_topic(stage, topic):
    worker = stage.worker()
    stage.say()
    stage.say()
    stage.wait_for_revision(2)
    worker.stop()
    admin, name = stage.kafka.admin(), getattr(stage.topics, topic)
    admin.delete_topics([name])[name].result()
    wait_until(lambda: name not in admin.list_topics(timeout=PATIENCE).topics)
    asyncio.run(ensure_topics(stage.kafka.settings()))

    stage.say()
    stage.worker()

    stage.wait_for_revision(3)


def test_an_aborted_record_is_not_counted(stage):
    producer = Producer(stage.kafka.confluent | {"transactional.id": stage.kafka.prefix})
    producer.init_transactions(PATIENCE)
    for text, end in ((ANGRY, producer.abort_transaction), ("hi", producer.commit_transaction)):
        producer.begin_transaction()
        value = json.dumps({"role": "user", "content": text})
        producer.produce(stage.topics.messages, value, KEY, HOME)
        producer.flush()
        end()
    stage.worker()
    assert stage.wait_for_revision(1)["style"] == "neutral"


def test_after_a_restart_the_timer_waits_for_the_backlog(stage):
    stage.env["SENTIMENT_ENGINE__HALF_LIFE_MS"] = "6000"
    worker = stage.worker()
    worker.wait_for_output("Worker ready")
    stage.say()
    *_, style_ends_at, _ = stage.wait_for_revision(1)["due"]
    # Enough that the record which keeps the style alive is not in the first fetch.
    worker.signal(signal.SIGSTOP)
    filler = json.dumps({"role": "system", "content": ""})
    producer = Producer(stage.kafka.confluent)
    for _ in range(3000):
        producer.produce(stage.topics.messages, filler, KEY, HOME)
    producer.flush()
    stage.say()
    worker.kill()
    assert oracle.published(stage.kafka)[-1][0].arrival < style_ends_at, "too slow a machine"
    wait_until(lambda: now_ms() > style_ends_at)

    stage.worker()

    stage.wait_for_revision(3002)
    wait_until(lambda: len(stage.changes()) >= 2, PATIENCE)
    changes = oracle.observe(stage.kafka).sessions["main"].changes
    assert [change[:2] for change in changes] == [("neutral", "concise"), ("concise", "neutral")]
    assert changes[1][2] in stage.wait_for_revision(3002)["due"]


def wait_out_the_pattern_delay(stage):
    applies_at = stage.kafka.read(stage.topics.patterns)[-1].timestamp()[1] + PATTERN_DELAY_MS
    wait_until(lambda: now_ms() > applies_at)


def test_a_late_record_is_read_with_the_patterns_of_its_arrival(stage):
    pattern = {"name": "zorp", "patterns": ["zorp"], "dimension": "fatigue"}
    stage.say("before the zorp")
    stage.write(stage.topics.patterns, json.dumps({"name": "zorp", "pattern": pattern}), 0)
    wait_out_the_pattern_delay(stage)
    stage.say("during the zorp")
    stage.write(stage.topics.patterns, json.dumps({"name": "zorp"}), 0)
    wait_out_the_pattern_delay(stage)
    stage.say("after the zorp")
    stage.worker()

    *_, observed = stage.wait_for_revision(3)["window"]["trace"]
    assert ["zorp" in json.dumps(each) for each in observed] == [False, True, False]


def test_a_bad_record_goes_to_the_dead_letters_and_the_stream_goes_on(stage):
    huge = json.dumps({"role": "user", "content": "secret " * 400_000})
    producer = Producer(
        stage.kafka.confluent | {"compression.type": "zstd", "message.max.bytes": 10**7}
    )
    producer.produce(stage.topics.messages, huge, KEY, HOME)
    producer.flush()
    stage.write(stage.topics.messages, b"secret")
    stage.write(stage.topics.messages, b'{"role": "secret", "content": "x"}')
    stage.write(stage.topics.messages, b'{"type": "reset"}', headers={"sentiment-origin": "x"})
    stage.kafka.publish(stage.topics.windows, [("other", b"not a row")])
    stage.say()
    port = free_port()
    worker = stage.worker("--metrics-port", port)

    stage.wait_for_revision(1)
    letters = stage.kafka.read(stage.topics.dead_letters)
    headers = [dict(letter.headers()) for letter in letters]
    assert [h["reason"] for h in headers] == [b"too_large", b"not_json", b"invalid", b"invalid"]
    assert (letters[1].key(), letters[1].value()) == (KEY, b"secret")
    assert headers[1]["origin"] == f"{stage.topics.messages}:{HOME}:1".encode()
    assert "secret" not in f"{headers} {worker.output}"
    assert all(answers(f"http://127.0.0.1:{port}/{p}") for p in ("healthz", "readyz", "metrics"))


def test_rows_from_a_newer_release_stop_the_worker(stage):
    stage.write(stage.topics.windows, b'{"version":99}')
    worker = stage.worker()
    wait_until(lambda: not worker.running)
    assert "Upgrade this one" in worker.output
    assert "Traceback" not in worker.output


async def test_a_bridge_answers_only_once_it_has_caught_up(stage, monkeypatch):
    worker = stage.worker()
    stage.say()
    stage.wait_for_revision(1)
    monkeypatch.setattr("sentiment_streams.replica.kafka_runtime._OPENING_SECONDS", 0)

    async with bridge(stage.kafka, reply_timeout_ms=60_000) as runtime:
        assert runtime.health().problems
        first = await eventually(lambda: answer(runtime.read("main")), interval=0)
        assert first.strategy.style == "concise"
        await eventually(lambda: runtime.health().workers_alive)

    worker.stop()
    async with bridge(stage.kafka, reply_timeout_ms=1000) as runtime:
        await eventually(lambda: not runtime.health().problems)
        with pytest.raises(NotCountedYet) as error:
            await runtime.push(Message("user", ANGRY))
        stage.worker()
        await asyncio.to_thread(stage.wait_for_revision, 2)
        retry = Message("user", ANGRY, id=error.value.message_id)
        assert (await eventually(lambda: answer(runtime.push(retry)))).state.window_size == 2


@pytest.mark.parametrize("is_recreated", [False, True])
async def test_after_an_error_a_replica_reads_only_the_rows_that_are_new(stage, is_recreated):
    def write(*names):
        session = Session("any", Engine())
        step(session, Message("user", ANGRY), Origin(HOME, 0, now_ms()))
        producer = Producer(stage.kafka.confluent)
        for name in names:
            producer.produce(stage.topics.windows, session.to_row().pack().data, name, HOME)
        assert producer.flush(PATIENCE) == 0

    async def follow_until(name):
        following = asyncio.create_task(replica.follow(PARTITIONS))
        await eventually(lambda: name in rows, PATIENCE)
        await cancel(following)

    names = (f"s{number}" for number in range(1_000))
    old, *new = [each for each in names if home_partition(each.encode(), PARTITIONS) == HOME][:4]
    rows = SessionTable()
    held_events = HeldEvents(rows, Listeners())
    replica = Replica(stage.kafka.settings(), rows, Patterns(Engine()), Watchers(), held_events)
    write(old)
    await follow_until(old)
    rows.discard(old)
    if is_recreated:
        admin, name = stage.kafka.admin(), stage.topics.windows
        admin.delete_topics([name])[name].result()
        await eventually(lambda: name not in stage.kafka.topic_names())
        await ensure_topics(stage.kafka.settings())
    write(*new)
    await follow_until(new[-1])
    assert list(rows) == new


async def answer(call):
    try:
        return await call
    except Unavailable:
        return None


async def test_while_the_broker_is_away_callers_hear_so_and_the_log_says_it_once(tmp_path, caplog):
    record = Message("user", ANGRY, id="m1")
    with (
        start_cluster(tmp_path, properties=QUICK_RESTART) as cluster,
        Sentiment("worker", env=cluster.env) as worker,
    ):
        async with bridge(cluster) as runtime:
            await eventually(lambda: answer(runtime.push(record)))
            cluster.brokers[0].kill()
            await eventually(lambda: runtime.health().problems)
            for call in (runtime.push(record), runtime.read("main"), runtime.feedback()):
                with pytest.raises(Unavailable, match="is not answering"):
                    await asyncio.wait_for(call, 0.1)

            await asyncio.to_thread(cluster.brokers[0].start)

            record = Message("user", ANGRY, id="m2")
            assert (await eventually(lambda: answer(runtime.push(record)))).state.window_size == 2
        worker.wait_for_output(f"{cluster.address} is back")
        for log in (worker.output, caplog.text):
            assert (log.count("is not answering"), log.count(f"{cluster.address} is back")) == (
                1,
                1,
            )

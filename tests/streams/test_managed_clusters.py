"""Real Kafka with a topic policy and its own OAUTHBEARER login, as managed services have."""

import asyncio
import re

import pytest
from click.testing import CliRunner
from confluent_kafka.admin import ConfigResource, NewTopic

from sentiment_cli.main import main
from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.admin import Admin
from sentiment_streams.kafka.retention import Cluster
from sentiment_streams.kafka.topics import ensure_topics
from tests.faults.soak import SIGNS_OF_OUTAGE, Traffic
from tests.support.kafka import as_variables
from tests.support.managed_kafka import SECRET, start_managed_cluster
from tests.support.processes import Sentiment, eventually
from tests.support.service import start_service

pytestmark = pytest.mark.integration

MINUTE_MS = 60_000
WEEK_MS = 7 * 24 * 60 * MINUTE_MS


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start_managed_cluster(tmp_path_factory.mktemp("managed")) as started:
        yield started


def config_of(kafka, name):
    client = kafka.admin()
    [described] = client.describe_configs([ConfigResource("topic", name)]).values()
    return {key: entry.value for key, entry in described.result().items()}


async def allowance_asked_for(settings, cause):
    with pytest.raises(KafkaSetupError, match=cause) as refusal:
        await ensure_topics(settings)
    return int(re.search(r"SENTIMENT_RETENTION_ALLOWANCE_MS=(\d+)", str(refusal.value))[1])


async def test_floors_are_met_exactly_and_start_up_waits_for_an_allowance_that_covers_them(cluster):
    kafka = cluster.like("floors")
    allowance = await allowance_asked_for(kafka.settings(), "words last up to 4 h 14 min")

    assert config_of(kafka, kafka.topics.messages)["segment.ms"] == "660000"
    assert config_of(kafka, kafka.topics.windows)["max.compaction.lag.ms"] == "21600000"
    assert config_of(kafka, kafka.topics.windows)["delete.retention.ms"] == "300000"
    assert allowance == (6 * 60 + 5 + 1) * MINUTE_MS
    assert await ensure_topics(kafka.settings(retention_allowance_ms=allowance)) == 6
    with pytest.raises(KafkaSetupError, match="retention_allowance_ms"):
        await ensure_topics(kafka.settings(retention_allowance_ms=allowance - 1))


async def test_a_cluster_that_refuses_settings_without_naming_them_gets_the_others(cluster):
    kafka = cluster.like("few")
    allowance = await allowance_asked_for(kafka.settings(), "Compaction has no deadline")

    config = config_of(kafka, kafka.topics.messages)
    assert (config["retention.ms"], config["segment.ms"]) == ("14400000", str(WEEK_MS))
    assert config["message.timestamp.type"] == "LogAppendTime"
    assert allowance > WEEK_MS
    assert await ensure_topics(kafka.settings(retention_allowance_ms=allowance), fix=True) == 6


async def test_fixing_a_topic_takes_what_the_cluster_allows(cluster):
    kafka = cluster.like("floors")
    name, client = kafka.topics.messages, kafka.admin()
    client.create_topics([NewTopic(name, 6)])[name].result()
    await eventually(lambda: name in client.list_topics(timeout=60).topics)

    await ensure_topics(kafka.settings(retention_allowance_ms=WEEK_MS), fix=True)
    config = config_of(kafka, name)
    assert (config["retention.ms"], config["segment.ms"]) == ("14400000", "660000")


async def test_no_allowance_lets_patterns_and_verdicts_expire(cluster):
    settings = cluster.like("bounded").settings(retention_allowance_ms=100 * WEEK_MS)
    with pytest.raises(KafkaSetupError, match=r"patterns has retention\.ms=604800000"):
        await ensure_topics(settings)


async def test_a_cluster_that_calls_itself_redpanda_is_not_taken_at_its_word(cluster, monkeypatch):
    async def redpanda(_):
        return Cluster("redpanda.0b1c")

    monkeypatch.setattr(Admin, "cluster", redpanda)
    kafka = cluster.like("any")
    allowance = await allowance_asked_for(kafka.settings(), "log_segment_ms_min")

    assert allowance == (10 + 5 + 1) * MINUTE_MS
    assert await ensure_topics(kafka.settings(retention_allowance_ms=allowance)) == 6


def test_topics_and_doctor_say_how_long_words_last(cluster):
    env = cluster.like("floors").env
    lasting = "people's words last up to 4 h 14 min, and their moods up to 10 h 6 min"
    for allowance, status, mark in (("", 1, "fail"), (str(WEEK_MS), 0, "ok")):
        runner = CliRunner(env={**env, "SENTIMENT_RETENTION_ALLOWANCE_MS": allowance})
        topics = runner.invoke(main, ["topics"])
        assert (topics.exit_code, lasting in topics.output) == (status, True)
        with Sentiment("doctor", env={**runner.env, "SENTIMENT_PORT": "0"}) as doctor:
            doctor.wait(90)
        assert lasting in " ".join(doctor.output.split())
        assert re.search(rf"{mark} +retention", doctor.output, re.IGNORECASE)


@pytest.mark.parametrize("mechanism", ["OAUTHBEARER", "PLAIN"])
def test_no_caller_notices_logins_expiring(cluster, monkeypatch, mechanism):
    monkeypatch.setattr(cluster.oauth, "lifetime_seconds", 8)
    login = cluster.oauth_login() if mechanism == "OAUTHBEARER" else cluster.brief_login()
    env = cluster.like("few").env | as_variables(
        login | {"retention_allowance_ms": str(2 * WEEK_MS)}
    )

    with Sentiment("worker", env=env) as worker, start_service(env=env) as service:
        worker.wait_for_output("Worker ready")
        traffic = Traffic(service.http)
        traffic.run(seconds=10, routes=["post"])
        logs = worker.output + service.program.output

    assert not traffic.failures
    assert "Unable to request metadata" in logs, "no login expired"
    assert not any(sign in logs for sign in (*SIGNS_OF_OUTAGE, SECRET))


async def test_a_function_of_ones_own_can_provide_the_token(cluster, tmp_path, monkeypatch):
    source = f"def plain(): return {cluster.oauth.sign()!r}\nasync def awaited(): return plain()"
    (tmp_path / "own_tokens.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    kafka = cluster.like("any")
    login = {"kafka": cluster.oauth_login()["kafka"], "kafka_security_protocol": "SASL_PLAINTEXT"}

    for name in ("plain", "awaited"):
        settings = kafka.settings(**login, kafka_oauth_provider=f"own_tokens:{name}")
        assert await ensure_topics(settings) == 6


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"kafka_oauth_client_secret": "wrong"}, "HTTP 401 with invalid_client"),
        ({"kafka_oauth_scope": "another-audience"}, "Kafka refuses the OAuth token"),
        ({"kafka_oauth_client_id": None}, "OAUTHBEARER needs"),
        ({"kafka_oauth_provider": "no.such:function"}, "cannot load"),
        ({"kafka_oauth_extensions": "logicalCluster"}, "name=value"),
    ],
)
async def test_a_wrong_oauth_setting_is_named_at_once(cluster, mistake, cause):
    settings = cluster.like("any").settings(**{**cluster.oauth_login(), **mistake})
    with pytest.raises(KafkaSetupError, match=cause) as refusal:
        async with asyncio.timeout(25):
            await ensure_topics(settings)
    assert refusal.type is KafkaSetupError, "It was taken for an outage, and waited out"

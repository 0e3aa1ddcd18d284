"""The real worker and bridge on a broker with TLS, SASL and access rules."""

import asyncio
import json
import re
import shlex

import pytest
import trustme
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    NewTopic,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from cryptography.hazmat.primitives import serialization as pem

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.topics import ensure_topics
from sentiment_streams.local_broker.broker import LocalBroker
from tests.support.kafka import TOKEN, Kafka, as_variables
from tests.support.processes import Sentiment, eventually, free_port
from tests.support.service import ANGRY, start_service

pytestmark = pytest.mark.integration

PASSWORD = "the-password-of-app"
LISTENERS = {"SASLTLS": "SASL_SSL", "SASLCLEAR": "SASL_PLAINTEXT", "MUTUAL": "SSL"}
SECURITY = "org.apache.kafka.common.security"
TOPIC_RIGHTS = ("READ", "WRITE", "DESCRIBE_CONFIGS")


class SecureCluster:
    """The user `app` may do only what docs/operations.md lists."""

    def __init__(self, folder):
        self.folder = folder
        self.ports = {name: free_port() for name in (*LISTENERS, "CLIENT", "CONTROLLER")}
        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        trustme.CA().cert_pem.write_to_path(folder / "other-ca.pem")
        server = authority.issue_cert("127.0.0.1")
        key = pem.load_pem_private_key(server.private_key_pem.bytes(), None)
        pkcs8 = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
        (folder / "server.pem").write_bytes(pkcs8 + server.cert_chain_pems[0].bytes())
        client = authority.issue_cert("app.example", common_name="app")
        client.cert_chain_pems[0].write_to_path(folder / "app.pem")
        client.private_key_pem.write_to_path(folder / "app.key")
        self.broker = LocalBroker(
            folder, self.ports["CLIENT"], TOKEN, properties=self._properties()
        )

    def _properties(self):
        protocols = {**LISTENERS, "CLIENT": "SASL_PLAINTEXT", "CONTROLLER": "SASL_PLAINTEXT"}
        properties = {
            "listeners": ",".join(f"{n}://127.0.0.1:{port}" for n, port in self.ports.items()),
            "listener.security.protocol.map": ",".join(f"{n}:{p}" for n, p in protocols.items()),
            "controller.quorum.voters": f"1@127.0.0.1:{self.ports['CONTROLLER']}",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "server.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": "ca.pem",
            "listener.name.mutual.ssl.client.auth": "required",
            "ssl.principal.mapping.rules": "RULE:.*CN=([^,]*).*/$1/,DEFAULT",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:sentiment",
            "auto.create.topics.enable": "true",
        }
        scram = f"{SECURITY}.scram.ScramLoginModule required;"
        plain = f'{SECURITY}.plain.PlainLoginModule required user_app="{PASSWORD}";'
        for prefix in ("listener.name.sasltls", "listener.name.saslclear"):
            properties[f"{prefix}.sasl.enabled.mechanisms"] = "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512"
            properties[f"{prefix}.plain.sasl.jaas.config"] = plain
            properties[f"{prefix}.scram-sha-256.sasl.jaas.config"] = scram
            properties[f"{prefix}.scram-sha-512.sasl.jaas.config"] = scram
        return properties

    def add_scram_user(self):
        admin = Kafka([self.broker]).admin()
        for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
            info = ScramCredentialInfo(mechanism, 4096)
            change = UserScramCredentialUpsertion("app", info, PASSWORD.encode())
            admin.alter_user_scram_credentials([change])["app"].result()

    def tenant(self, topic_rights=TOPIC_RIGHTS):
        """A fresh prefix that `app` may use, as its administrator sees it."""
        kafka = Kafka([self.broker])
        grants = [(ResourceType.TOPIC, f"{kafka.prefix}.", right) for right in topic_rights]
        grants.append((ResourceType.TOPIC, kafka.topics.feedback, "DELETE"))
        grants.append((ResourceType.GROUP, f"{kafka.prefix}.workers", "READ"))
        self.grant(*grants)
        return kafka

    def grant(self, *grants):
        prefixed, allow = ResourcePatternType.PREFIXED, AclPermissionType.ALLOW
        rules = [
            AclBinding(kind, name, prefixed, "User:app", "*", AclOperation[right], allow)
            for kind, name, right in grants
        ]
        Kafka([self.broker]).admin_call("create_acls", rules)

    def login(self, listener="SASLTLS", mechanism="SCRAM-SHA-512"):
        values = {"kafka": f"127.0.0.1:{self.ports[listener]}"}
        if listener == "SASLCLEAR":
            values["kafka_security_protocol"] = "SASL_PLAINTEXT"
        else:
            values["kafka_ca_file"] = str(self.folder / "ca.pem")
        if listener == "MUTUAL":
            values["kafka_cert_file"] = str(self.folder / "app.pem")
            values["kafka_key_file"] = str(self.folder / "app.key")
        else:
            values["kafka_username"] = "app"
            values["kafka_password"] = PASSWORD
            values["kafka_sasl_mechanism"] = mechanism
        return values


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = SecureCluster(tmp_path_factory.mktemp("secure"))
    cluster.broker.start()
    try:
        cluster.add_scram_user()
        yield cluster
    finally:
        cluster.broker.kill()


every_login = pytest.mark.parametrize(
    ("listener", "mechanism"),
    [
        ("SASLTLS", "PLAIN"),
        ("SASLTLS", "SCRAM-SHA-512"),
        ("SASLCLEAR", "SCRAM-SHA-256"),
        ("MUTUAL", None),
    ],
)


@every_login
def test_every_client_works_as_a_user_who_cannot_create_topics(cluster, listener, mechanism):
    kafka = cluster.tenant()
    asyncio.run(ensure_topics(kafka.settings()))
    env = kafka.env | as_variables(cluster.login(listener, mechanism))

    with Sentiment("worker", env=env) as worker, start_service(env=env) as service:
        worker.wait_for_output("Worker ready")
        assert service.push(ANGRY)["strategy"]["style"] == "concise"
        service.http.post("/v1/feedback", json={"verdict": "right"}).raise_for_status()
        assert service.http.delete("/v1/feedback").json() == {"erased": 1}
        assert PASSWORD not in worker.output + service.program.output
    assert kafka.read(kafka.topics.strategy)


def test_a_source_is_never_created_and_missing_rights_are_named(cluster):
    kafka = cluster.tenant()
    asyncio.run(ensure_topics(kafka.settings()))
    hidden, unreadable, missing = names = [f"{kind}.{kafka.prefix}" for kind in "abc"]
    for topic in (hidden, unreadable):
        kafka.create(topic, 1)
    cluster.grant(
        (ResourceType.TOPIC, unreadable, "DESCRIBE"), (ResourceType.TOPIC, missing, "ALL")
    )
    sources = [{"topic": name, "session_id": "s", "role": "r", "content": "c"} for name in names]
    env = kafka.env | as_variables(cluster.login() | {"sources": json.dumps(sources)})

    with Sentiment("worker", env=env) as worker:
        worker.wait_for_output(f"The source topic {missing} does not exist")
        for topic in (hidden, unreadable):
            worker.wait_for_output(
                f"Grant Read on that topic, and on the group {kafka.prefix}.workers.{topic}."
            )
        kafka.publish(unreadable, [(None, json.dumps({"s": 1, "r": "customer", "c": "hello"}))])
        cluster.grant((ResourceType.TOPIC, unreadable, "READ"))
        worker.wait_until(lambda: kafka.read(kafka.topics.messages))
    assert missing not in kafka.topic_names()


async def test_missing_topics_are_named_with_commands_that_create_them(cluster):
    kafka = cluster.tenant()
    settings = kafka.settings(**cluster.login())
    with pytest.raises(KafkaSetupError, match="would not create") as refusal:
        await ensure_topics(settings)

    admin = kafka.admin()
    for command in re.findall(r"kafka-topics.sh .*", str(refusal.value)):
        words = shlex.split(command)
        name, count = (words[words.index(flag) + 1] for flag in ("--topic", "--partitions"))
        config = dict(word.split("=") for word in words if "=" in word)
        admin.create_topics([NewTopic(name, int(count), config=config)])[name].result()
        await eventually(lambda name=name: name in admin.list_topics(timeout=60).topics)
    assert await ensure_topics(settings) == 6


async def test_retention_that_cannot_be_checked_stops_start_up_until_it_is_allowed(cluster):
    kafka = cluster.tenant(topic_rights=("READ", "WRITE"))
    await ensure_topics(kafka.settings())

    with pytest.raises(KafkaSetupError, match="DescribeConfigs") as refusal:
        await ensure_topics(kafka.settings(**cluster.login()))
    allowance = re.search(r"retention_allowance_ms = (\d+)", str(refusal.value))[1]
    allowed = kafka.settings(**cluster.login(), retention_allowance_ms=allowance)
    assert await ensure_topics(allowed) == 6


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"kafka_password": "wrong"}, "Authentication failed"),
        ({"kafka_password": None}, "kafka_username and kafka_password"),
        ({"kafka_ca_file": "other-ca.pem"}, "certificate verify failed"),
        ({"kafka_ca_file": "missing.pem"}, "Cannot load kafka_ca_file"),
    ],
)
async def test_a_wrong_credential_is_named_at_once(cluster, monkeypatch, mistake, cause):
    monkeypatch.chdir(cluster.folder)
    settings = Kafka([cluster.broker]).settings(**{**cluster.login(), **mistake})

    with pytest.raises(KafkaSetupError, match=cause) as refusal:
        await ensure_topics(settings)
    assert refusal.type is KafkaSetupError, "It was taken for an outage, and waited out"


@pytest.mark.parametrize("command", ["worker", "serve"])
def test_a_wrong_password_stops_the_command(cluster, command):
    login = {**cluster.login(), "kafka_password": "wrong", "port": str(free_port())}

    with Sentiment(command, env=as_variables(login)) as program:
        assert program.wait(90) == 1
        assert "Authentication failed" in program.output
        assert "Traceback" not in program.output


async def test_a_certificate_for_another_host_is_refused(cluster):
    login = cluster.login()
    login["kafka"] = login["kafka"].replace("127.0.0.1", "localhost")

    with pytest.raises(KafkaSetupError, match="Hostname mismatch"):
        await ensure_topics(Kafka([cluster.broker]).settings(**login))


async def test_an_upgrade_names_only_the_new_topics_until_an_administrator_makes_them(cluster):
    kafka = cluster.tenant()
    await ensure_topics(kafka.settings(partitions=3))
    new = {kafka.topics.alerts, kafka.topics.turns}
    kafka.admin_call("delete_topics", list(new))
    await eventually(lambda: new.isdisjoint(kafka.topic_names()))
    settings = kafka.settings(**cluster.login())

    with pytest.raises(KafkaSetupError, match="run `sentiment topics`") as refusal:
        await ensure_topics(settings)
    assert set(re.findall(r"--topic (\S+) --partitions 3", str(refusal.value))) == new
    await ensure_topics(kafka.settings())
    assert await ensure_topics(settings) == 3

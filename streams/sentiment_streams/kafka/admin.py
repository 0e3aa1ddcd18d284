"""The few administrative calls that we make, with plain results and errors that name a fix."""

import asyncio
import logging
import ssl
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.admin import SaslAuthenticateRequest
from aiokafka.protocol.metadata import MetadataRequest

from sentiment_streams.errors import KafkaSetupError, KafkaUnreachable
from sentiment_streams.kafka.connection import client_options
from sentiment_streams.kafka.retention import Cluster
from sentiment_streams.settings import Settings

_log = logging.getLogger(__name__)

CONNECT_SECONDS = 30
"""How long start-up waits for a broker, which may be starting at the same time."""
_SETTLE_SECONDS = 60
_BROKER_SECONDS = 3
_CLUSTER_DEFAULT = -1
_SET_ON_THE_TOPIC = 1
_CHECK = "log.retention.check.interval.ms"
_REFUSED_VALUES = (
    errors.PolicyViolationError,
    errors.InvalidConfigurationError,
    errors.InvalidRequestError,
)


class CannotCreate(KafkaSetupError):
    """Kafka refuses a topic whatever its settings, such as for want of a right."""


class Admin:
    def __init__(self, client: AIOKafkaAdminClient, servers: str) -> None:
        self._client = client
        self.servers = servers

    async def partition_counts(self) -> dict[str, int]:
        return {name: len(partitions) for name, partitions in (await self._partitions()).items()}

    async def create(
        self, name: str, partitions: int, config: Mapping[str, str], validate_only: bool = False
    ) -> str | None:
        """Create a topic, unless it exists. Return the reason if its settings are refused."""
        topic = NewTopic(
            name, partitions, _CLUSTER_DEFAULT, replica_assignments={}, topic_configs=config
        )
        response = await self._client.create_topics([topic], validate_only=validate_only)
        [(_, code, message)] = response.topic_errors
        if code in (0, errors.TopicAlreadyExistsError.errno):
            return None
        if errors.for_code(code).retriable:
            raise KafkaUnreachable(f"Kafka cannot create {name} yet: {_reason(code, message)}")
        if errors.for_code(code) in _REFUSED_VALUES:
            return _reason(code, message)
        raise CannotCreate(_reason(code, message))

    async def wait_for_leaders(self, names: Sequence[str]) -> dict[str, int]:
        """Requests fail until each partition has a leader. Return the partition counts then."""
        async for _ in _attempts("Some of the topics' partitions have no leader."):
            known = await self._partitions()
            if all(known.get(n) and all(part["leader"] >= 0 for part in known[n]) for n in names):
                break
        return {name: len(known[name]) for name in names}

    async def cluster(self) -> Cluster:
        about = await self._client.describe_cluster()
        intervals_ms: list[int] = []
        for broker in about["brokers"]:
            asked = ConfigResource(ConfigResourceType.BROKER, str(broker["node_id"]), {_CHECK: ""})
            # One broker that is down, or a service that hides its brokers, must not stop start-up.
            with suppress(errors.KafkaError, KafkaUnreachable, TimeoutError):
                async with asyncio.timeout(_BROKER_SECONDS):
                    entries = await self._config_entries(asked)
                intervals_ms += [int(ms) for key, ms, *_ in entries if key == _CHECK and ms]
        return Cluster(about.get("cluster_id") or "", max(intervals_ms, default=None))

    async def config(self, topic: str) -> dict[str, str]:
        """A topic's settings, as far as the cluster tells them."""
        entries = await self._config_entries(ConfigResource(ConfigResourceType.TOPIC, topic))
        return {key: value for key, value, *_ in entries if value is not None}

    async def reconfigure(self, topic: str, changes: Mapping[str, str]) -> str | None:
        """Change a topic's settings. Return the reason if its values are refused."""
        # This request replaces all of a topic's own settings, so the others go back in with it.
        entries = await self._config_entries(ConfigResource(ConfigResourceType.TOPIC, topic))
        own = {key: value for key, value, _, source, *_ in entries if source == _SET_ON_THE_TOPIC}
        resource = ConfigResource(ConfigResourceType.TOPIC, topic, {**own, **changes})
        [response] = await self._client.alter_configs([resource])
        [(code, message, *_)] = response.resources
        if errors.for_code(code) in _REFUSED_VALUES:
            return _reason(code, message)
        if code:
            raise KafkaSetupError(f"Cannot change {topic}: {_reason(code, message)}")
        async for _ in _attempts(f"The change to {topic} has not taken effect."):
            if changes.items() <= (await self.config(topic)).items():
                break
        return None

    async def grow(self, topic: str, partitions: int) -> None:
        await self._client.create_partitions({topic: NewPartitions(partitions)})
        async for _ in _attempts(f"{topic} has not got its new partitions."):
            if (await self.partition_counts()).get(topic, 0) >= partitions:
                return

    async def committed_offsets(self, group: str) -> dict[tuple[str, int], int]:
        commits = await self._client.list_consumer_group_offsets(group)
        return {place: commit.offset for place, commit in commits.items()}

    async def _partitions(self) -> dict[str, list[dict[str, int]]]:
        # Asking by name would create the topic, with default retention, on most clusters.
        return {t["topic"]: t["partitions"] for t in await self._client.describe_topics()}

    async def _config_entries(self, resource: ConfigResource) -> Any:
        """None at all if this user may not ask, or the service does not answer such questions."""
        async for _ in _attempts(f"Kafka does not describe {resource.name}."):
            try:
                [response] = await self._client.describe_configs([resource])
            except errors.IncompatibleBrokerVersion:
                return []
            [(code, *_, entries)] = response.resources
            if not (code and errors.for_code(code).retriable):
                break
        return [] if code else entries


async def _attempts(failure: str) -> AsyncIterator[object]:
    """Pace a loop that waits for news of a change to reach the broker that answers."""
    deadline = time.monotonic() + _SETTLE_SECONDS
    while time.monotonic() < deadline:
        yield None
        await asyncio.sleep(0.05)
    raise KafkaUnreachable(failure)


@asynccontextmanager
async def open_admin_client(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    """aiokafka's own client, which raises aiokafka's errors."""
    admin = AIOKafkaAdminClient(**client_options(settings), request_timeout_ms=20_000)
    try:
        await admin.start()
        yield admin
    finally:
        await admin.close()


@asynccontextmanager
async def open_admin(settings: Settings) -> AsyncIterator[Admin]:
    await _wait_for_a_broker(settings)
    try:
        async with open_admin_client(settings) as client:
            yield Admin(client, str(settings.kafka))
    except errors.KafkaError as error:
        kind = KafkaUnreachable if error.retriable else KafkaSetupError
        raise kind(f"Kafka at {settings.kafka} failed a request: {error}") from None
    except TimeoutError:
        raise KafkaUnreachable(f"Kafka at {settings.kafka} stopped answering.") from None


async def _wait_for_a_broker(settings: Settings) -> None:
    deadline = time.monotonic() + CONNECT_SECONDS
    announced = False
    while cause := await _connection_failure(settings):
        problem = f"Cannot connect to Kafka at {settings.kafka}: {str(cause) or 'timed out'}"
        if _is_refusal(cause):
            raise KafkaSetupError(f"{problem}\nCheck the kafka_* settings.")
        if time.monotonic() > deadline:
            raise KafkaUnreachable(
                f"{problem}\nCheck that it is running and that the kafka_* settings match its "
                "listener. A local `sentiment broker` needs the same token as this command."
            )
        if not announced:
            _log.warning("%s. Still trying.", problem)
            announced = True
        await asyncio.sleep(0.5)


async def _connection_failure(settings: Settings) -> Exception | None:
    """Try bare connections, because the error from aiokafka's clients leaves out the cause."""
    options = client_options(settings)
    failure = None
    for host, port, _ in collect_hosts(options.pop("bootstrap_servers")):
        try:
            with closing(
                await create_conn(host, port, request_timeout_ms=10_000, **options)
            ) as link:
                # A listener that wants a login says so only by hanging up on a real request.
                if (await link.send(MetadataRequest([]))).brokers:
                    return None
            failure = errors.KafkaConnectionError("it names no broker")
        except (OSError, errors.KafkaError) as error:
            failure = error
        if options.get("sasl_mechanism") == "OAUTHBEARER" and not _is_refusal(failure):
            failure = await _token_refusal(host, port, options) or failure
    return failure


async def _token_refusal(host: str, port: int, options: dict[str, Any]) -> Exception | None:
    """aiokafka takes a refused token for a login. Kafka gives its reason only when asked again."""
    with (
        suppress(OSError, errors.KafkaError),
        closing(await create_conn(host, port, request_timeout_ms=10_000, **options)) as link,
    ):
        answer = await link.send(SaslAuthenticateRequest(b"\x01"))
        if answer.error_code == errors.SaslAuthenticationFailed.errno:
            reason = f"Kafka refuses the OAuth token: {answer.error_message}"
            refusal: Exception = errors.SaslAuthenticationFailed(reason)
            return refusal
    return None


def _is_refusal(cause: Exception) -> bool:
    """A wrong password or certificate, which waiting will not cure."""
    if "Too many connects" in str(cause):  # Amazon MSK throttles IAM logins by failing them.
        return False
    return isinstance(cause, errors.BrokerResponseError | ssl.SSLCertVerificationError)


def _reason(code: int, message: str | None) -> str:
    return (message or errors.for_code(code).__name__).rstrip(".") + "."

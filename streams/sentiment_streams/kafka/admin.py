"""The few administrative calls that we make, with plain results and errors that name a fix."""

import asyncio
import logging
import ssl
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing
from typing import Any

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.metadata import MetadataRequest

from sentiment_streams.kafka.connection import client_options
from sentiment_streams.kafka.errors import KafkaSetupError, KafkaUnreachable
from sentiment_streams.settings import Settings

_log = logging.getLogger(__name__)

CONNECT_SECONDS = 30
"""How long start-up waits for a broker, which may be starting at the same time."""
_SETTLE_SECONDS = 60
_CLUSTER_DEFAULT = -1
_SET_ON_THE_TOPIC = 1


class Admin:
    def __init__(self, client: AIOKafkaAdminClient, servers: str) -> None:
        self._client = client
        self.servers = servers

    async def partition_counts(self) -> dict[str, int]:
        return {name: len(partitions) for name, partitions in (await self._partitions()).items()}

    async def create(self, topics: Mapping[str, tuple[int, dict[str, str]]]) -> dict[str, str]:
        """Create topics from their partition counts and settings. Return why any were refused."""
        if not topics:
            return {}
        response = await self._client.create_topics(
            [
                NewTopic(
                    name, count, _CLUSTER_DEFAULT, replica_assignments={}, topic_configs=config
                )
                for name, (count, config) in topics.items()
            ]
        )
        for name, code, message in response.topic_errors:
            if code and errors.for_code(code).retriable:
                raise KafkaUnreachable(f"Kafka cannot create {name} yet: {_reason(code, message)}")
        return {
            name: _reason(code, message)
            for name, code, message in response.topic_errors
            if code not in (0, errors.TopicAlreadyExistsError.errno)
        }

    async def wait_for_leaders(self, names: Sequence[str]) -> dict[str, int]:
        """Requests fail until each partition has a leader. Return the partition counts then."""
        async for _ in _attempts("Some of the topics' partitions have no leader."):
            known = await self._partitions()
            if all(known.get(n) and all(part["leader"] >= 0 for part in known[n]) for n in names):
                break
        return {name: len(known[name]) for name in names}

    async def config(self, topic: str) -> dict[str, str]:
        return {key: value for key, value, *_ in await self._config_entries(topic)}

    async def reconfigure(self, topic: str, changes: Mapping[str, str]) -> None:
        # This request replaces all of a topic's own settings, so the others go back in with it.
        entries = await self._config_entries(topic)
        own = {key: value for key, value, _, source, *_ in entries if source == _SET_ON_THE_TOPIC}
        resource = ConfigResource(ConfigResourceType.TOPIC, topic, {**own, **changes})
        [response] = await self._client.alter_configs([resource])
        [(code, message, *_)] = response.resources
        if code:
            raise KafkaSetupError(f"Cannot change {topic}: {_reason(code, message)}")
        async for _ in _attempts(f"The change to {topic} has not taken effect."):
            if changes.items() <= (await self.config(topic)).items():
                return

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

    async def _config_entries(self, topic: str) -> Any:
        async for _ in _attempts(f"Kafka does not describe {topic}."):
            resource = ConfigResource(ConfigResourceType.TOPIC, topic)
            [response] = await self._client.describe_configs([resource])
            [(code, message, *_, entries)] = response.resources
            if not code:
                break
            if not errors.for_code(code).retriable:
                raise KafkaSetupError(
                    f"Cannot check how long {topic} keeps records: {_reason(code, message)} "
                    "This user needs the DescribeConfigs right on the topics."
                )
        return entries


async def _attempts(failure: str) -> AsyncIterator[object]:
    """Pace a loop that waits for news of a change to reach the broker that answers."""
    deadline = time.monotonic() + _SETTLE_SECONDS
    while time.monotonic() < deadline:
        yield None
        await asyncio.sleep(0.05)
    raise KafkaUnreachable(failure)


@asynccontextmanager
async def open_admin(settings: Settings) -> AsyncIterator[Admin]:
    await _wait_for_a_broker(settings)
    client = AIOKafkaAdminClient(**client_options(settings), request_timeout_ms=20_000)
    try:
        await client.start()
        yield Admin(client, str(settings.kafka))
    except errors.KafkaError as error:
        kind = KafkaUnreachable if error.retriable else KafkaSetupError
        raise kind(f"Kafka at {settings.kafka} failed a request: {error}") from None
    except TimeoutError:
        raise KafkaUnreachable(f"Kafka at {settings.kafka} stopped answering.") from None
    finally:
        await client.close()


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
                await link.send(MetadataRequest([]))
            return None
        except (OSError, errors.KafkaError) as error:
            failure = error
    return failure


def _is_refusal(cause: Exception) -> bool:
    """A wrong password or certificate, which waiting will not cure."""
    return isinstance(cause, errors.BrokerResponseError | ssl.SSLCertVerificationError)


def _reason(code: int, message: str | None) -> str:
    return (message or errors.for_code(code).__name__).rstrip(".") + "."

"""Checks the source topics, which belong to someone else. Nothing here creates or changes one."""

from aiokafka import AIOKafkaClient
from aiokafka.errors import KafkaConnectionError

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.connection import client_options
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.settings import Settings


def refuse_own_topics(settings: Settings) -> None:
    """A worker that read what it writes would copy the same records for ever."""
    for source in settings.sources:
        if source.topic in vars(Topics(settings)).values():
            raise KafkaSetupError(f"sources: {source.topic} is one of this service's own topics.")


async def source_problem(settings: Settings, topic: str) -> str | None:
    """Why a source topic cannot be found, if it cannot. Raises aiokafka's errors."""
    client = AIOKafkaClient(**client_options(settings))
    try:
        await client.bootstrap()
        if not await client.set_topics([topic]):
            raise KafkaConnectionError
    finally:
        await client.close()
    if topic in client.cluster.unauthorized_topics:
        return missing_rights(settings, topic)
    if not client.cluster.partitions_for_topic(topic):
        return f"The source topic {topic} does not exist. Check its name, or have it created."
    return None


async def check_sources(settings: Settings) -> None:
    """Raise `KafkaSetupError` unless every source topic can be found."""
    refuse_own_topics(settings)
    try:
        problems = [await source_problem(settings, each.topic) for each in settings.sources]
    except KafkaConnectionError:
        raise KafkaSetupError(f"Kafka at {settings.kafka} is not answering.") from None
    if any(problems):
        raise KafkaSetupError("\n".join(filter(None, problems)))


def missing_rights(settings: Settings, topic: str) -> str:
    return (
        f"Kafka does not let this user read the source topic {topic}. "
        f"Grant Read on that topic, and on the group {Topics(settings).source_group(topic)}."
    )

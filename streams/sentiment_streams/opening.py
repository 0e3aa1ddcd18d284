"""Chooses the runtime that the settings ask for."""

from prometheus_client import CollectorRegistry

from sentiment_streams.runtime import Runtime
from sentiment_streams.runtime.embedded import EmbeddedRuntime
from sentiment_streams.settings import Settings


def open_runtime(settings: Settings, registry: CollectorRegistry) -> Runtime:
    """Use it with `async with`. It is on Kafka if a broker is set, and otherwise in process."""
    if not settings.kafka:
        return EmbeddedRuntime(settings, registry)

    from sentiment_streams.replica.kafka_runtime import KafkaRuntime  # aiokafka is slow to load.

    return KafkaRuntime(settings, registry)

"""Probes the brokers and the topics, and logs an outage once as it begins and once as it ends."""

import asyncio
import logging
import math
import time

from aiokafka import AIOKafkaClient

from sentiment_streams.errors import KafkaUnreachable
from sentiment_streams.kafka.connection import client_options
from sentiment_streams.kafka.topics import Topics, ensure_topics
from sentiment_streams.settings import Settings

_log = logging.getLogger(__name__)

_PROBE_SECONDS = 0.5
_PROBE_MS = 4_000
_GRACE_SECONDS = 1
"""A broker ends an expired login by hanging up, so one failed probe is no outage."""
_RECREATE_SECONDS = 3
"""How long whoever deleted a topic has to create it their own way, before we do."""


class RestartNeeded(Exception):
    """What this process holds can no longer be trusted, but the topics have all that it needs."""


class Outage:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.problem: str | None = None
        self.message_partitions = 0
        """As of the last probe. The messages topic may grow at any time."""

    def begin(self, problem: str | None = None) -> None:
        if self.problem is None:
            self.problem = problem or f"Kafka at {self._settings.kafka} is not answering."
            _log.warning("%s Work resumes by itself when it is back.", self.problem)

    def end(self) -> None:
        if self.problem is not None:
            self.problem = None
            _log.warning("Kafka at %s is back.", self._settings.kafka)

    async def wait_for_topics(self) -> int:
        """`ensure_topics`, for as long as it takes."""
        while True:
            try:
                return await ensure_topics(self._settings)
            except KafkaUnreachable as error:
                self.begin(str(error))
                await asyncio.sleep(_PROBE_SECONDS)

    async def watch(self, partitions: int) -> None:
        """Probe the brokers until the changelog no longer has this many partitions."""
        names = Topics(self._settings)
        topics = [names.messages, names.windows, names.state, names.strategy]
        topics += [names.alerts, names.turns, names.dead_letters, names.patterns, names.feedback]
        client = AIOKafkaClient(**client_options(self._settings), request_timeout_ms=_PROBE_MS)
        try:
            await client.bootstrap()
            client.set_topics(topics)
            failing_since = math.inf
            while True:
                if await client.force_metadata_update():
                    failing_since = math.inf
                    self.end()
                    counts = {t: len(client.cluster.partitions_for_topic(t) or ()) for t in topics}
                    self.message_partitions = counts[names.messages]
                    if counts[names.windows] != partitions or not all(counts.values()):
                        await self._check_topics(partitions)
                elif time.monotonic() - failing_since >= _GRACE_SECONDS:
                    self.begin()
                else:
                    failing_since = min(failing_since, time.monotonic())
                await asyncio.sleep(_PROBE_SECONDS)
        finally:
            await client.close()

    async def _check_topics(self, partitions: int) -> None:
        _log.warning("A topic is missing, or the changelog was resized. Checking all the topics.")
        await asyncio.sleep(_RECREATE_SECONDS)
        if await self.wait_for_topics() != partitions:
            raise RestartNeeded("The changelog was resized.")

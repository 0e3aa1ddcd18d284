"""Reads the patterns topic ahead of the records that its entries apply to.

It holds changes to the patterns and the calibration, and the times at which verdicts were erased.
"""

import asyncio

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from sentiment_streams.kafka.outage import RestartNeeded
from sentiment_streams.kafka.reader import Reader
from sentiment_streams.kafka.wire import PATTERN_DELAY_MS, SEGMENT_END_KEY, VERDICTS_ERASED_KEY
from sentiment_streams.sessions.patterns import Patterns

_READ_SECONDS = 15
_RETRY_SECONDS = 0.5
_AHEAD_MS = 50
_CLOCK_STEP_MS = 60_000
"""A record that seems this much older than the last may come from a clock that was put back."""


class PatternLog:
    def __init__(self, topic: str, reader: Reader, patterns: Patterns) -> None:
        self._place = TopicPartition(topic, 0)
        self._reader = reader
        self.patterns = patterns
        self.verdicts_erased_ms = 0
        """A replay must not store again a verdict that arrived before this."""
        self._offset = 0
        self._known_ms = range(0)
        self._latest_ms = 0
        self._is_running_out = asyncio.Event()
        self._reading = asyncio.Lock()
        patterns.clear()

    async def read_until(self, arrival_ms: int) -> None:
        """A new entry applies only after `PATTERN_DELAY_MS`, so one read covers many records."""
        while arrival_ms and arrival_ms not in self._known_ms:
            await self._learn(arrival_ms, wanted_ms=arrival_ms)
        if arrival_ms and arrival_ms + _AHEAD_MS not in self._known_ms:
            self._latest_ms = arrival_ms
            self._is_running_out.set()

    async def read_ahead(self) -> None:
        """While records keep coming, read in the background, so that none of them has to wait."""
        while await self._is_running_out.wait():
            await self._learn(self._latest_ms, wanted_ms=self._latest_ms + _AHEAD_MS)
            self._is_running_out.clear()

    async def _learn(self, arrival_ms: int, wanted_ms: int) -> None:
        """`arrival_ms` is a time that the broker's clock has passed."""
        async with self._reading:
            if wanted_ms in self._known_ms:
                return
            try:
                await asyncio.wait_for(self._read_to_end(), _READ_SECONDS)
                self._known_ms = range(
                    arrival_ms - _CLOCK_STEP_MS, arrival_ms + PATTERN_DELAY_MS // 2
                )
            except (KafkaError, TimeoutError):
                await asyncio.sleep(_RETRY_SECONDS)

    async def _read_to_end(self) -> None:
        end = await self._reader.end_of(self._place)
        if end < self._offset:
            raise RestartNeeded(f"The topic {self._place.topic} was recreated.")
        async for record in self._reader.read(self._place, self._offset, end):
            if record.key == VERDICTS_ERASED_KEY:
                self.verdicts_erased_ms = record.timestamp
            elif record.key != SEGMENT_END_KEY:
                self.patterns.apply(record.value or b"", record.timestamp + PATTERN_DELAY_MS)
            self._offset = record.offset + 1
        self._offset = end

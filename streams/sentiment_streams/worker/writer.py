"""Writes a worker's output in an order that lets a crash lose nothing and count nothing twice.

1. Events, forwarded records, dead letters and verdicts are written and acknowledged.
2. Then the rows that caused them.
3. Then the offsets of the records that caused the rows may be committed.

A crash before 2 replays the records on the old rows, which repeats 1 under the same ids. A crash
before 3 replays them on the new rows, which have seen them and do nothing.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from aiokafka import TopicPartition

from sentiment_streams.clock import now_ms
from sentiment_streams.kafka.sender import Sender, Written
from sentiment_streams.kafka.wire import Outgoing
from sentiment_streams.metrics import Metrics
from sentiment_streams.worker.checkpoints import Checkpoint

STALL_SECONDS = 15
_MOST_WAITING = 2_000
_MOST_WAITING_BYTES = 8 * 2**20

Records = defaultdict[TopicPartition, list[Outgoing]]


@dataclass
class Output:
    effects: Records = field(default_factory=lambda: defaultdict(list))
    rows: Records = field(default_factory=lambda: defaultdict(list))
    checkpoints: dict[int, Checkpoint] = field(default_factory=dict)
    arrivals_ms: list[int] = field(default_factory=list)
    copied_bytes: int = 0
    """Of the records that are forwarded or refused, which unlike events can be large."""

    def __bool__(self) -> bool:
        return bool(self.effects or self.rows or self.checkpoints or self.arrivals_ms)


class Writer:
    def __init__(
        self, sender: Sender, metrics: Metrics, on_written: Callable[[Written], None]
    ) -> None:
        self._sender = sender
        self._metrics = metrics
        self._on_written = on_written
        self.output = Output()
        """Add to this, and call `wake` or `submit` before the next `await`."""
        self.committable: dict[int, Checkpoint] = {}
        self._sending_since: float | None = None
        self._work = asyncio.Event()
        self._room = asyncio.Event()
        self._idle = asyncio.Event()
        self._idle.set()

    @property
    def is_stalled(self) -> bool:
        """aiokafka retries some errors for ever, such as too few replicas being in sync."""
        since = self._sending_since
        return since is not None and time.monotonic() - since > STALL_SECONDS

    def wake(self) -> None:
        """Have `output` written."""
        if self.output:
            self._idle.clear()
            self._work.set()

    async def submit(self, arrivals_ms: list[int]) -> None:
        """The same, for records that arrived then. This waits if the broker is falling behind."""
        self.output.arrivals_ms += arrivals_ms
        self.wake()
        output = self.output
        if len(output.arrivals_ms) >= _MOST_WAITING or output.copied_bytes >= _MOST_WAITING_BYTES:
            self._room.clear()
            await self._room.wait()

    def note_committed(self, checkpoints: dict[int, Checkpoint]) -> None:
        self.committable = dict(self.committable.items() - checkpoints.items())

    async def drain(self) -> None:
        await self._idle.wait()

    async def run(self) -> None:
        try:
            await self._write_forever()
        finally:
            self._idle.set()

    async def _write_forever(self) -> None:
        earlier = Output()
        while True:
            if not (earlier or self.output):
                self._idle.set()
                self._work.clear()
                await self._work.wait()
            later, self.output = self.output, Output()
            self._room.set()
            self._sending_since = time.monotonic()
            # One request carries step 2 of the earlier output and step 1 of the later.
            for written in await self._sender.send_all({**earlier.rows, **later.effects}):
                self._on_written(written)
            self._sending_since = None
            self.committable.update(earlier.checkpoints)
            if count := len(later.arrivals_ms):
                self._metrics.latency((now_ms() - sum(later.arrivals_ms) / count) / 1000, count)
            earlier = later

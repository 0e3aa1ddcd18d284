import asyncio

from sentiment_engine import Engine
from sentiment_streams.kafka.wire import PATTERN_DELAY_MS
from sentiment_streams.sessions.patterns import Patterns
from sentiment_streams.tasks import cancel
from sentiment_streams.worker.pattern_log import PatternLog
from tests.support.processes import eventually

START = 1767225600000
KNOWN_FOR_MS = PATTERN_DELAY_MS // 2


class EmptyTopic:
    def __init__(self):
        self.reads = 0

    async def end_of(self, _):
        self.reads += 1
        return 0

    async def read(self, *_):
        for record in ():
            yield record


async def test_in_steady_traffic_the_topic_is_read_before_a_record_needs_it():
    topic = EmptyTopic()
    log = PatternLog("patterns", topic, Patterns(Engine()))
    ahead = asyncio.create_task(log.read_ahead())
    await log.read_until(START)
    await log.read_until(START + KNOWN_FOR_MS - 1)
    await eventually(lambda: topic.reads == 2)
    await log.read_until(START + KNOWN_FOR_MS + 1)
    assert topic.reads == 2

    await log.read_until(START + 2 * KNOWN_FOR_MS)  # No earlier read can vouch for this time.
    assert topic.reads == 3
    await cancel(ahead)

"""A downstream consumer: print a line whenever a session turns frustrated or hurried.

It finds Kafka as every command does, so with `sentiment up` running:

    SENTIMENT_KAFKA=127.0.0.1:9092 python examples/strategy_alerts.py
"""

import asyncio
import json
from collections import deque
from contextlib import suppress

from aiokafka import AIOKafkaConsumer

from sentiment_streams.kafka.connection import client_options
from sentiment_streams.settings import load_settings


async def main() -> None:
    settings = load_settings()
    recent_ids: deque[str] = deque(maxlen=1000)
    async with AIOKafkaConsumer(
        f"{settings.topic_prefix}.strategy",
        group_id="strategy-alerts",
        auto_offset_reset="earliest",
        **client_options(settings),
    ) as consumer:
        async for record in consumer:
            event = json.loads(record.value)
            # After a crash a worker may send an event again, with the same id.
            if event["event_id"] in recent_ids:
                continue
            recent_ids.append(event["event_id"])
            if event["strategy"]["style"] == "concise":
                print(f"{event['session_id']!r} needs short answers now", flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(main())

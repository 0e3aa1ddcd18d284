"""A pager: call a webhook once for each alert, which says that a conversation needs a person.

It finds Kafka as every command does, so with `sentiment up` running:

    SENTIMENT_KAFKA=127.0.0.1:9092 python examples/strategy_alerts.py https://example.com/hook

Name a settings file in SENTIMENT_CONFIG, and choose the alerts with --reason.
"""

import argparse
import asyncio
import json
import sys
from collections import deque
from contextlib import suppress
from typing import Any

import httpx2
from aiokafka import AIOKafkaConsumer

from sentiment_streams.kafka.connection import client_options
from sentiment_streams.settings import load_settings

SECONDS_BETWEEN_TRIES = (1, 2, 4, 8, 15, 30, 60)


async def page(http: httpx2.AsyncClient, webhook: str, event: dict[str, Any]) -> None:
    fields = ("event_id", "session_id", "message_id", "reason", "cause", "labels")
    alert = {name: event[name] for name in fields}
    alert["tenant"] = event["labels"].get("tenant")
    # If this program dies between a call and its commit, the key tells the webhook of the repeat.
    headers = {"Idempotency-Key": event["event_id"]}
    if event["traceparent"]:
        headers["traceparent"] = event["traceparent"]
    for seconds in SECONDS_BETWEEN_TRIES:
        try:
            response = await http.post(webhook, json=alert, headers=headers)
        except httpx2.TransportError as error:
            trouble = type(error).__name__
        else:
            if response.is_success:
                return
            trouble = f"HTTP {response.status_code}"
        print(f"The webhook failed ({trouble}). Waiting {seconds} s.", file=sys.stderr)
        await asyncio.sleep(seconds)
    sys.exit("The webhook keeps failing. The next start will send this page again.")


async def main(webhook: str, reasons: list[str]) -> None:
    settings = load_settings()
    # After a crash a worker may send an event again, with the same id.
    paged: deque[str] = deque(maxlen=10_000)
    consumer = AIOKafkaConsumer(
        f"{settings.topic_prefix}.alerts",
        # In one group, a pager would be dealt alerts that only another one wants, and drop them.
        group_id=".".join([settings.topic_prefix, "pager", *sorted(set(reasons))]),
        auto_offset_reset="earliest",
        enable_auto_commit=False,  # An event counts as read only once its page has been sent.
        **client_options(settings),
    )
    async with consumer, httpx2.AsyncClient() as http:
        async for record in consumer:
            event = json.loads(record.value)
            is_wanted = not reasons or event["reason"] in reasons
            if is_wanted and event["event_id"] not in paged:
                await page(http, webhook, event)
                paged.append(event["event_id"])
            await consumer.commit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Call a webhook once for each alert.")
    parser.add_argument("webhook", metavar="WEBHOOK_URL")
    parser.add_argument(
        "--reason",
        action="append",
        default=[],
        help="Page only for this reason, such as wants_human or a pattern's name. Repeatable. "
        "The default is every reason.",
    )
    arguments = parser.parse_args()
    with suppress(KeyboardInterrupt):
        asyncio.run(main(arguments.webhook, arguments.reason))

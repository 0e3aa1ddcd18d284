"""`sentiment up`: a broker, a worker and the bridge, which start and stop as one."""

import asyncio
import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from sentiment_cli import local_kafka
from sentiment_hosts.service_client import Service, ServiceError
from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.local_login import HOST
from sentiment_streams.kafka.topics import ensure_topics
from sentiment_streams.local_broker.broker import LocalBroker, free_port, is_listening
from sentiment_streams.local_broker.child import Child
from sentiment_streams.local_broker.erasure import stop_and_erase_words
from sentiment_streams.settings import Settings


def run_stack(settings: Settings, config: Path | None) -> None:
    settings = settings.model_copy(update={"port": settings.port or free_port(), "url": None})
    if is_listening(settings.host, settings.port):
        raise click.ClickException(f"Port {settings.port} is in use. Choose another with --port.")

    # The stack unwinds in reverse, so the worker can still commit to the broker as it stops.
    with local_kafka.until_stopped(), ExitStack() as stack:
        broker = stack.enter_context(local_kafka.local_broker(settings, _broker_port(settings)))
        settings = settings.model_copy(update={"kafka": broker.address})
        # This broker is ours alone, so its topics follow a changed window without being asked.
        asyncio.run(ensure_topics(settings, fix=True))

        # Not in the data folder, whose path may be too long for a socket.
        folder = stack.enter_context(TemporaryDirectory(prefix="sentiment-"))
        env = {
            **os.environ,
            "SENTIMENT_METRICS_SOCKET": str(Path(folder) / "metrics"),
            "SENTIMENT_MOOD_METRICS": str(settings.mood_metrics),  # Not a worker's own default.
        }

        def start(*arguments: str) -> Child:
            shared = ["--kafka", broker.address, *(["--config", str(config)] if config else [])]
            child = Child(
                [sys.executable, "-P", "-m", "sentiment_cli", *arguments, *shared], env=env
            )
            stack.callback(child.stop)
            return child

        worker, bridge = start("worker"), start("serve", "--port", str(settings.port))
        parts: dict[str, local_kafka.Process] = {
            "The broker": broker,
            "The worker": worker,
            "The bridge": bridge,
        }
        with Service(settings) as service:
            local_kafka.watch(parts, until=lambda: _is_ready(service))
        click.echo(local_kafka.how_to_connect(broker, settings, config), err=True)
        with suppress(KeyboardInterrupt):
            click.echo(
                f"Broker, worker and bridge are ready at {service.url}. Ctrl-C stops all three."
            )
            local_kafka.watch(parts)
        bridge.stop()
        worker.stop()
        _stop_and_erase(broker, settings)


def _stop_and_erase(broker: LocalBroker, settings: Settings) -> None:
    try:
        any_left = stop_and_erase_words(broker, settings)
        if not any_left:
            return
        reason = "Some have not been read yet."
    except (KafkaSetupError, OSError) as error:
        reason = str(error)
    click.echo(f"Messages stay in {broker.folder} until the next start. {reason}", err=True)


def _broker_port(settings: Settings) -> int:
    """Another Kafka may have the usual port. Unless that port was asked for, take any."""
    asked_for = "broker_port" in settings.model_fields_set
    return settings.broker_port if asked_for or not is_listening(HOST, settings.broker_port) else 0


def _is_ready(service: Service) -> bool:
    try:
        status = service.get("/v1/status")
    except ServiceError:
        return False
    return bool(status["workers_alive"] and not status["problems"])

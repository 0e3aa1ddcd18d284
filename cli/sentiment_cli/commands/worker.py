"""`sentiment worker`: a Faust worker."""

import logging
import os
import traceback
from pathlib import Path
from typing import NoReturn

import click

from sentiment_cli.options import config_option, settings_from
from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.settings import SettingsError


@click.command()
@click.option("--kafka", metavar="HOST:PORT", help="The Kafka brokers.")
@click.option("--metrics-port", type=int, help="Serve /metrics, /healthz and /readyz on this port.")
@config_option
def command(kafka: str | None, metrics_port: int | None, config: Path | None) -> None:
    """Run a Faust worker. Start more of them to share the partitions."""
    settings = settings_from(config, kafka=kafka, metrics_port=metrics_port)
    if not settings.kafka:
        raise click.UsageError("Give --kafka HOST:PORT. `sentiment broker` starts a local one.")
    if "mood_metrics" not in settings.model_fields_set:
        # A cluster serves many people. For one person, these would be a mood log.
        settings = settings.model_copy(update={"mood_metrics": True})

    from sentiment_streams.sessions.row import NewerFormat
    from sentiment_streams.worker.supervisor import Worker

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    try:
        Worker(settings).run_until_signalled()
    except (KafkaSetupError, SettingsError, NewerFormat) as error:
        _exit(1, f"Error: {error}")
    except Exception as error:  # A bug. Its text may quote a message, so show only where it was.
        frames = "".join(traceback.format_tb(error.__traceback__))
        _exit(1, f"{frames}The worker stopped on {type(error).__name__}. No record is lost.")
    _exit(0, "Worker stopped.")


def _exit(status: int, message: str) -> NoReturn:
    """Leave at once. If the broker is away, Faust's thread would hold up an ordinary exit."""
    click.echo(message, err=True)
    os._exit(status)

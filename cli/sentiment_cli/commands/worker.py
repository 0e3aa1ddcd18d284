"""`sentiment worker`: a Faust worker."""

import logging
import os
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import click

from sentiment_cli.options import config_option, settings_from
from sentiment_streams.settings import Settings, SettingsError


@click.command()
@click.option("--kafka", metavar="HOST:PORT", help="The Kafka brokers.")
@click.option("--metrics-port", type=int, help="Serve /metrics, /healthz and /readyz on this port.")
@config_option
def command(kafka: str | None, metrics_port: int | None, config: Path | None) -> None:
    """Run a Faust worker. Start more of them to share the partitions."""
    settings = settings_from(config, kafka=kafka, metrics_port=metrics_port)
    if not settings.kafka:
        raise click.UsageError("Give --kafka HOST:PORT. `sentiment broker` starts a local one.")

    import uvloop

    from sentiment_streams.kafka.errors import KafkaSetupError
    from sentiment_streams.kafka.outage import StartAfresh
    from sentiment_streams.sessions.row import NewerFormat

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    # Not `asyncio.run`: it waits for every task, and some of Faust's outlive a failure.
    loop = uvloop.new_event_loop()
    try:
        loop.run_until_complete(_work_until_signalled(settings))
    except StartAfresh as cause:
        logging.warning("Starting afresh: %s", cause)
        # Faust cannot start twice in one process.
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    except (KafkaSetupError, SettingsError, NewerFormat) as error:
        _exit(1, f"Error: {error}")
    except Exception as error:  # A bug. Its text may quote a message, so show only where it was.
        frames = "".join(traceback.format_tb(error.__traceback__))
        _exit(1, f"{frames}The worker stopped on {type(error).__name__}. No record is lost.")
    _exit(0, "Worker stopped.")


async def _work_until_signalled(settings: Settings) -> None:
    import asyncio

    from sentiment_streams.worker.supervisor import Worker

    work = asyncio.create_task(Worker(settings).run())
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, work.cancel)
    with suppress(asyncio.CancelledError):
        await work


def _exit(status: int, message: str) -> NoReturn:
    """Leave at once. If the broker is away, Faust's thread would hold up an ordinary exit."""
    click.echo(message, err=True)
    os._exit(status)

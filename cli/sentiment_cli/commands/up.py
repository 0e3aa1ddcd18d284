from pathlib import Path

import click

from sentiment_cli.options import config_option, settings_from

PORT = click.IntRange(0, 65535)


@click.command("up")
@click.option("--port", type=PORT, help="The service's port (default 8787).")
@click.option("--broker-port", type=PORT, help="Kafka's port (default 9092, or any if taken).")
@config_option
def command(port: int | None, broker_port: int | None, config: Path | None) -> None:
    """Run a local Kafka broker, a worker and the service, until Ctrl-C stops all three."""
    from sentiment_cli.stack import run_stack

    run_stack(settings_from(config, port=port, broker_port=broker_port), config)

from pathlib import Path

import click

from sentiment_cli.options import config_option, settings_from


@click.command("broker")
@click.option("--port", type=click.IntRange(0, 65535), help="The port on 127.0.0.1 (default 9092).")
@config_option
def command(port: int | None, config: Path | None) -> None:
    """Run a local single-node Apache Kafka, which needs the `broker` extra but no Java."""
    from sentiment_cli import local_kafka

    settings = settings_from(config, broker_port=port)
    with (
        local_kafka.until_stopped(),
        local_kafka.local_broker(settings, settings.broker_port) as broker,
    ):
        click.echo(local_kafka.how_to_connect(broker, settings, config), err=True)
        local_kafka.watch({"The broker": broker})

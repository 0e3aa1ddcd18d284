from pathlib import Path

import click

from sentiment_cli.options import config_option, settings_from


@click.command("topics")
@click.option("--kafka", metavar="HOST:PORT", help="The brokers.")
@click.option("--fix", is_flag=True, help="Correct the settings and partitions of existing topics.")
@click.option("--print", "only_print", is_flag=True, help="Only print commands that create them.")
@config_option
def command(kafka: str | None, fix: bool, only_print: bool, config: Path | None) -> None:
    """Create any missing Kafka topics and check the others, as every start-up does."""
    import asyncio

    from sentiment_streams.kafka.errors import KafkaSetupError
    from sentiment_streams.kafka.topics import create_command, ensure_topics, plan
    from sentiment_streams.settings import SettingsError

    settings = settings_from(config, kafka=kafka)
    if settings.kafka is None:
        raise click.UsageError("Say where Kafka is, with --kafka or SENTIMENT_KAFKA.")
    if only_print:
        for topic in plan(settings, existing={}):
            click.echo(create_command(topic, settings.kafka))
        return
    try:
        partitions = asyncio.run(ensure_topics(settings, fix=fix))
    except (KafkaSetupError, SettingsError) as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"The {settings.topic_prefix}.* topics are in order, with {partitions} partitions.")

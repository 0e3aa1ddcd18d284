"""`sentiment topics`: create, check or fix the Kafka topics, and say how long records last."""

from pathlib import Path

import click

from sentiment_cli.options import config_option, settings_from


@click.command("topics")
@click.option("--kafka", metavar="HOST:PORT", help="The brokers.")
@click.option("--fix", is_flag=True, help="Correct existing topics, as far as the cluster allows.")
@click.option(
    "--grow-to",
    type=click.IntRange(min=1),
    metavar="COUNT",
    help="Make room for this many workers. Sessions that move are rebuilt from the messages.",
)
@click.option("--print", "only_print", is_flag=True, help="Only print commands that create them.")
@config_option
def command(
    kafka: str | None, fix: bool, grow_to: int | None, only_print: bool, config: Path | None
) -> None:
    """Create any missing Kafka topics and check the others, as every start-up does."""
    import asyncio

    from sentiment_streams.errors import KafkaSetupError
    from sentiment_streams.kafka.source_topics import check_sources
    from sentiment_streams.kafka.topic_plan import plan
    from sentiment_streams.kafka.topics import (
        changelog_partitions,
        check_topics,
        how_long,
        set_up_topics,
    )
    from sentiment_streams.settings import SettingsError

    settings = settings_from(config, kafka=kafka)
    if settings.kafka is None:
        raise click.UsageError("Say where Kafka is, with --kafka or SENTIMENT_KAFKA.")
    if only_print:
        for topic in plan(settings, {}, grow_to or 0):
            click.echo(topic.create_command(settings.kafka))
        return
    try:
        found = asyncio.run(
            set_up_topics(settings, fix=fix or bool(grow_to), at_least=grow_to or 0)
        )
        check_topics(found, settings)
    except (KafkaSetupError, SettingsError) as error:
        raise click.ClickException(str(error)) from None

    partitions = changelog_partitions(found, settings)
    click.echo(f"The {settings.topic_prefix}.* topics are in order, with {partitions} partitions.")
    click.echo(how_long(found))
    for each in found:
        if each.wanted.holds:
            doubt = each.lifetime.doubt or ""
            click.echo(f"  {each.wanted.name}: {each.lifetime}. {doubt}".rstrip())
        for difference in each.differences(each.wanted.excesses(each.config)):
            click.echo(f"  {difference}")
    try:
        asyncio.run(check_sources(settings))
    except KafkaSetupError as error:
        raise click.ClickException(str(error)) from None
    for source in settings.sources:
        click.echo(f"The source topic {source.topic} exists. Its retention is its owner's.")

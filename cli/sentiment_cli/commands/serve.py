"""`sentiment serve`: run the bridge."""

import logging
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sentiment_cli.options import config_option, settings_from

if TYPE_CHECKING:
    from sentiment_streams.settings import Settings


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), help="The port (default 8787).")
@click.option("--host", help="The address to listen on (default 127.0.0.1).")
@click.option("--kafka", metavar="HOST:PORT", help="Run on this broker instead of embedded.")
@click.option("--stdio", is_flag=True, help="Serve MCP to one client, through any running service.")
@click.option("--client", metavar="NAME", help="With --stdio: the X-Sentiment-Client of its hook.")
@config_option
def command(
    port: int | None,
    host: str | None,
    kafka: str | None,
    stdio: bool,
    client: str | None,
    config: Path | None,
) -> None:
    """Run the service: HTTP, MCP and hooks."""
    if client and not (stdio and client.isascii() and client.isprintable()):
        raise click.UsageError("--client takes a plain ASCII name, and goes with --stdio.")
    settings = settings_from(config, port=port, host=host, kafka=kafka)
    if settings.sources and not (settings.kafka or stdio):
        raise click.ClickException(
            "The settings name sources, which workers read from Kafka. Set `kafka` and start "
            "`sentiment worker` too, or run `sentiment up` for a local broker."
        )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")

    from mcp_sentiment.daemon.lifecycle import run, serve
    from sentiment_streams.errors import KafkaSetupError, Unavailable
    from sentiment_streams.settings import SettingsError

    try:
        if stdio:
            from mcp_sentiment.mcp.stdio import serve_stdio

            run(serve_stdio(settings, client))
        else:
            run(serve(settings, lambda bound: click.echo(_how_to_connect(bound, config))))
    except (SettingsError, KafkaSetupError, Unavailable) as error:
        raise click.ClickException(str(error)) from None


def _how_to_connect(settings: "Settings", config_file: Path | None) -> str:
    """Say how to reach the service, without the token itself."""
    url = settings.model_copy(update={"url": None}).service_url
    runtime = f"Kafka at {settings.kafka}" if settings.kafka else "embedded"
    print_token = shlex.join(
        ["sentiment", "token", *(["--config", str(config_file)] if config_file else [])]
    )
    return f"""\
Serving on {url} ({runtime}). MCP is at {url}/mcp.
Requests need the token that `{print_token}` prints:

  curl -H "Authorization: Bearer $({print_token})" {url}/v1/messages \\
    -d '{{"role": "user", "content": "still broken, third time now"}}'
"""

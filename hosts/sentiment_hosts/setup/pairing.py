"""Chooses the address and the token that a client is given, and tries the broker."""

import asyncio
import secrets
from urllib.parse import urlsplit

import click
from pydantic import SecretStr

from mcp_sentiment.core.addresses import host_name, is_loopback
from sentiment_hosts.setup.plan import Connection, Receipt
from sentiment_hosts.setup.system import SetupError
from sentiment_streams.settings import Settings
from sentiment_streams.settings.token import ensure_token, find_token

_BROKER_SECONDS = 10


def connect(settings: Settings, old: Receipt, *, allow_http: bool, dry_run: bool) -> Connection:
    url = settings.service_url
    is_local = settings.url is None or is_loopback(host_name(url))
    _check_address(url, allow_http or is_local)
    earlier = old.connection
    if settings.token or is_local:
        token = (find_token(settings) or "not-made-yet") if dry_run else ensure_token(settings)
    else:
        # The token in this machine's file is for this machine's service, and is sent to no other.
        known = earlier.token if earlier and earlier.url == url else None
        token = known or click.prompt(f"The token of {url}", hide_input=True).strip()
    if "${" in token:
        raise SetupError("Clients read `${` in their settings as a variable. Choose another token.")
    client = earlier.client if earlier else f"{old.name}-{secrets.token_hex(4)}"
    return Connection(url, token, client, None if settings.url else settings.socket_path)


def settings_for(connection: Connection, settings: Settings) -> Settings:
    """Those with which the service is reached just as the client reaches it."""
    own: dict[str, object] = {"url": connection.url, "token": SecretStr(connection.token)}
    if connection.socket:
        address = urlsplit(connection.url)
        own |= {"url": None, "host": address.hostname, "port": address.port}
        own["data_dir"] = connection.socket.parent
    return settings.model_copy(update=own)


def broker_problem(settings: Settings) -> str | None:
    """Why Kafka cannot be reached with these settings, if it cannot."""
    from sentiment_streams.errors import KafkaSetupError
    from sentiment_streams.kafka.admin import open_admin

    async def log_in() -> None:
        async with asyncio.timeout(_BROKER_SECONDS), open_admin(settings):
            pass

    try:
        asyncio.run(log_in())
    except KafkaSetupError as error:
        return str(error)
    except TimeoutError:
        return (
            f"Kafka at {settings.kafka} does not let us in. Start it (a local one with "
            "`sentiment broker`), or check the kafka_* settings."
        )
    return None


def _check_address(url: str, allow_http: bool) -> None:
    try:
        parts = urlsplit(url)
        plain = parts.port != 0 and not (parts.username or parts.query or parts.fragment)
    except ValueError:
        plain = False
    if not plain:
        raise SetupError("Give the service's address as http(s)://HOST[:PORT][/PATH].")
    if parts.scheme == "http" and not allow_http:
        raise SetupError(
            f"Messages and the token would travel to {url} in the clear. "
            "Use https, or add --allow-http if you trust that network."
        )

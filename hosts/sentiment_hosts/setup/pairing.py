"""Chooses the address and the token that a client is given, and tests them."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import urlsplit

from pydantic import SecretStr

from mcp_sentiment.core.addresses import host_name, is_loopback
from sentiment_hosts.service_client import Service, ServiceError
from sentiment_hosts.setup.plan import Connection, Receipt
from sentiment_hosts.setup.system import SetupError
from sentiment_streams.settings import Settings
from sentiment_streams.settings.token import ensure_token, find_token

_BROKER_SECONDS = 10

AskForToken = Callable[[str, str | None], str]
"""Takes the service's address, and a token from the settings that the user may choose to send."""


def connect(
    settings: Settings, old: Receipt, ask: AskForToken, *, allow_http: bool, dry_run: bool
) -> Connection:
    """Without a `url` in the settings, an address that was named earlier is kept."""
    earlier = old.connection
    client = earlier.client if earlier else f"{old.name}-{secrets.token_hex(4)}"
    if not settings.url and earlier and has_named_address(old):
        connection = _renewed(earlier, settings, ask)
    elif not settings.url:
        token = _own_token(settings, dry_run)
        connection = Connection(settings.service_url, token, client, settings.socket_path)
    else:
        url = settings.service_url
        is_local = is_loopback(host_name(url))
        _check_address(url, allow_http or is_local)
        if earlier and earlier.url == url and not settings.token:
            connection = _renewed(earlier, settings, ask)
        else:
            token = _own_token(settings, dry_run) if settings.token or is_local else ""
            connection = _with_proof_if_possible(Connection(url, token, client), settings)
            # The token in this machine's file goes only to a listener that must prove itself.
            if not (settings.token or connection.socket):
                connection = _with_token(connection, ask(url, None), settings)
    if "${" in connection.token:
        raise SetupError("Clients read `${` in their settings as a variable. Choose another token.")
    return connection


def _own_token(settings: Settings, dry_run: bool) -> str:
    return (find_token(settings) or "not-made-yet") if dry_run else ensure_token(settings)


def _renewed(earlier: Connection, settings: Settings, ask: AskForToken) -> Connection:
    """A service has one token, so the earlier one stands until the service refuses it."""
    error = service_problem(earlier, settings)
    if not error or error.status != HTTPStatus.UNAUTHORIZED:
        return _with_proof_if_possible(earlier, settings)
    if token := find_token(settings):
        own = _with_token(earlier, token, settings)
        if own.socket and not service_problem(own, settings):
            return own
    if earlier.socket:  # Another program may have taken the port, so the proof is still needed.
        return earlier
    return _with_token(earlier, ask(earlier.url, unused_token(earlier, settings)), settings)


def _with_token(connection: Connection, token: str, settings: Settings) -> Connection:
    unproven = replace(connection, token=token.strip(), socket=None)
    return _with_proof_if_possible(unproven, settings)


def unused_token(connection: Connection, settings: Settings) -> str | None:
    """A token in the settings that may be a new one for this service, or the local service's."""
    if not settings.token:
        return None
    token = settings.token.get_secret_value()
    in_file = find_token(settings.model_copy(update={"token": None}))
    return None if token in (connection.token, in_file) else token


def has_named_address(receipt: Receipt) -> bool:
    """Whether the set-up was given `--url` or SENTIMENT_URL."""
    connection = receipt.connection
    return bool(connection and (connection.socket is None or "--url" in receipt.command.split()))


def is_unproven_loopback(connection: Connection) -> bool:
    """Whether another account's program could get the token by taking a port on this machine."""
    is_plain_http = urlsplit(connection.url).scheme == "http"
    return is_plain_http and connection.socket is None and is_loopback(host_name(connection.url))


def _with_proof_if_possible(connection: Connection, settings: Settings) -> Connection:
    """Treat a named loopback address like the default one, whose listener must prove itself.

    A proof holds for one port only, so a service behind a forwarded port or a proxy cannot give
    one. Such an address has to stay trusted.
    """
    address = urlsplit(connection.url)
    if not is_unproven_loopback(connection) or address.path or not address.port:
        return connection
    socket = settings.model_copy(update={"port": address.port}).socket_path
    proven = replace(connection, socket=socket)
    error = service_problem(proven, settings)
    is_ours_but_down = error and error.status is None and address.port == settings.port
    return proven if not error or is_ours_but_down else connection


def service_problem(connection: Connection, settings: Settings) -> ServiceError | None:
    try:
        with Service(settings_for(connection, settings)) as service:
            service.get("/v1/status")
    except ServiceError as error:
        return error
    return None


def settings_for(connection: Connection, settings: Settings) -> Settings:
    """Settings with which a command reaches the service just as the client does."""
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

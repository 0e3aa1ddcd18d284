"""How every Kafka client of ours finds the brokers and proves who it is."""

import logging
import ssl
from typing import Any

from aiokafka.conn import AIOKafkaConnection
from aiokafka.errors import KafkaConnectionError

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.oauth import TokenProvider, wants_oauth
from sentiment_streams.local_broker import broker
from sentiment_streams.settings import Settings
from sentiment_streams.settings.token import find_token

# Remembered, so that a client made while the local broker restarts still logs in afterwards.
_local_brokers: set[tuple[int, str]] = set()
_plain_login = AIOKafkaConnection.authenticator_plain


def client_options(settings: Settings) -> dict[str, Any]:
    """Keyword arguments for aiokafka's producer, consumer and admin client."""
    servers = str(settings.kafka).split(",")
    if local := _local_login(settings, servers):
        return local

    protocol = settings.kafka_security_protocol or _implied_protocol(settings)
    options: dict[str, Any] = {"bootstrap_servers": servers, "security_protocol": protocol}
    if protocol.endswith("SSL"):
        options["ssl_context"] = _tls_context(settings)
    if protocol.startswith("SASL") and wants_oauth(settings):
        options["sasl_mechanism"] = "OAUTHBEARER"
        options["sasl_oauth_token_provider"] = TokenProvider(settings)
    elif protocol.startswith("SASL"):
        if not (settings.kafka_username and settings.kafka_password):
            raise KafkaSetupError(f"{protocol} needs both kafka_username and kafka_password.")
        options["sasl_mechanism"] = settings.kafka_sasl_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password.get_secret_value()
    return options


def _implied_protocol(settings: Settings) -> str:
    """A password crosses the network in the clear only if the operator asks for that by name."""
    if settings.kafka_username or settings.kafka_password or wants_oauth(settings):
        return "SASL_SSL"
    return "SSL" if settings.kafka_ca_file or settings.kafka_cert_file else "PLAINTEXT"


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
    except OSError as error:
        raise KafkaSetupError(
            f"Cannot load kafka_ca_file, kafka_cert_file or kafka_key_file as PEM: {error}"
        ) from None
    return context


def _local_login(settings: Settings, servers: list[str]) -> dict[str, Any] | None:
    """Log in with the token, but only if every server is a local broker that already has it."""
    token = find_token(settings)
    addresses = []
    for server in servers:
        host, _, port = server.rpartition(":")
        if not (token and host in (broker.HOST, "localhost")):
            return None
        if (int(port), token) not in _local_brokers and not broker.serves(int(port), token):
            return None
        _local_brokers.add((int(port), token))
        # Not `localhost`, which may mean ::1, where anyone can listen on the same port.
        addresses.append(f"{broker.HOST}:{port}")

    logging.getLogger("aiokafka.conn").addFilter(_is_not_cleartext_warning)
    AIOKafkaConnection.authenticator_plain = _guarded_login
    return {
        "bootstrap_servers": addresses,
        "security_protocol": "SASL_PLAINTEXT",
        "sasl_mechanism": "PLAIN",
        "sasl_plain_username": broker.USER,
        "sasl_plain_password": token,
    }


def _guarded_login(connection: Any) -> Any:
    """Clients reconnect by themselves, to whatever has taken the port of a stopped broker.

    aiokafka has no hook before it sends a password, so this stands in for one of its methods.
    """
    login = connection.port, connection._sasl_plain_password
    if login in _local_brokers and not broker.serves(*login):
        raise KafkaConnectionError(f"Port {connection.port} is no longer the local broker's.")
    return _plain_login(connection)


def _is_not_cleartext_warning(record: logging.LogRecord) -> bool:
    """aiokafka warns about SASL PLAIN on every connection, though ours never leaves loopback."""
    return record.msg != "Sending username and password in the clear"

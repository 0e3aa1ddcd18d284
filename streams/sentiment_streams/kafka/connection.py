"""How every Kafka client of ours finds the brokers and proves who it is."""

import ssl
from functools import partial
from typing import Any

import aiokafka.client
from aiokafka.protocol.metadata import MetadataRequest

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.local_login import local_options
from sentiment_streams.kafka.oauth import TokenProvider, wants_oauth
from sentiment_streams.settings import Settings
from sentiment_streams.settings.token import find_token

RETRY_BACKOFF_MS = 20
"""A broker ends an expired login by hanging up on a request, which aiokafka then sends again.
A message passes through four connections, and a hook waits only half a second for its answer."""

# Most brokers create any topic that a client asks about, unless the request says not to. aiokafka
# has no option for that, and we must never create a source, or one of ours with default retention.
aiokafka.client.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)


def client_options(settings: Settings) -> dict[str, Any]:
    """Keyword arguments for aiokafka's producer, consumer and admin client."""
    servers = str(settings.kafka).split(",")
    if local := local_options(servers, find_token(settings)):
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

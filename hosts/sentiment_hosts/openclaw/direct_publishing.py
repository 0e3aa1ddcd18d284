"""The settings with which the plugin publishes straight to Kafka."""

from typing import Any

from sentiment_hosts.setup.pairing import broker_problem
from sentiment_hosts.setup.system import SetupError
from sentiment_streams.kafka import local_login
from sentiment_streams.kafka.connection import client_options
from sentiment_streams.kafka.oauth import wants_oauth
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.settings import Settings
from sentiment_streams.settings.token import find_token


def kafka_settings(settings: Settings) -> dict[str, Any] | None:
    """The service's Kafka settings in the plugin's format. None for OAuth, which it lacks."""
    if wants_oauth(settings):
        return None
    # The local broker is given the token only while it runs, so it must run now.
    if problem := broker_problem(settings):
        raise SetupError(problem)
    options = client_options(settings)
    brokers = options["bootstrap_servers"]
    kafka: dict[str, Any] = {"brokers": brokers, "topic": Topics(settings).messages}
    if isinstance(options.get("sasl_oauth_token_provider"), local_login.LocalLogin):
        kafka |= _local_broker(brokers[0], find_token(settings) or "")
    elif "sasl_mechanism" in options:
        kafka["sasl"] = {
            "mechanism": options["sasl_mechanism"],
            "username": options["sasl_plain_username"],
            "password": options["sasl_plain_password"],
        }
    if "ssl_context" in options:
        files = {
            "caFile": settings.kafka_ca_file,
            "certFile": settings.kafka_cert_file,
            "keyFile": settings.kafka_key_file or settings.kafka_cert_file,
        }
        kafka["tls"] = {key: str(path.absolute()) for key, path in files.items() if path}
    return kafka


def _local_broker(address: str, token: str) -> dict[str, Any]:
    folder = local_login.broker_folder(int(address.rpartition(":")[2]), token)
    if folder is None:
        raise SetupError(f"The broker at {address} has stopped. Start it with `sentiment broker`.")
    return {
        "sasl": {"mechanism": "PLAIN", "username": local_login.USER, "password": token},
        "listeningFile": str(folder / local_login.LISTENING_FILE),
    }

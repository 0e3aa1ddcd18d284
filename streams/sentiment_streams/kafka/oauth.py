"""Tokens for SASL OAUTHBEARER: from an OAuth server, or from the operator's own function."""

import asyncio
import inspect
import pkgutil
import re
import ssl
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock
from urllib.parse import quote_plus, urlsplit

import httpx2
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError, KafkaError, SaslAuthenticationFailed
from pydantic import BaseModel, ValidationError

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.settings import Settings

_ASK_SECONDS = 8
_RETRY_SECONDS = 2
"""Clients reconnect many times a second, which an OAuth server should not have to bear."""
_RENEW_AT_SHARE = 0.75
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def wants_oauth(settings: Settings) -> bool:
    named = settings.kafka_sasl_mechanism == "OAUTHBEARER"
    return bool(named or settings.kafka_oauth_token_url or settings.kafka_oauth_provider)


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """aiokafka asks at each new connection. It outlasts only its own errors, so all become one."""

    def __init__(self, settings: Settings) -> None:
        self._extensions = dict(map(_extension, settings.kafka_oauth_extensions))
        path = settings.kafka_oauth_provider
        self._get_token = _own_function(path) if path else _client_credentials(settings).token

    def extensions(self) -> dict[str, str]:
        return self._extensions

    async def token(self) -> str:
        try:
            token = await asyncio.to_thread(self._get_token)
            token = await token if inspect.isawaitable(token) else token
        except KafkaError:
            raise
        except Exception as error:  # Only its type, since its text may hold a secret.
            raise KafkaConnectionError(
                f"kafka_oauth_provider raised {type(error).__name__}"
            ) from None
        if not (isinstance(token, str) and re.fullmatch(r"[!-~]+", token)):
            raise SaslAuthenticationFailed("The OAuth token must be text, with no spaces.")
        return token


class _Grant(BaseModel):
    access_token: str
    expires_in: float = 60


class _ClientCredentials:
    """Keeps one token for all the clients of a process, which run on more than one thread."""

    def __init__(
        self, url: str, client_id: str, secret: str, scope: str | None, ca_file: Path | None
    ) -> None:
        self._url = url
        self._login = (quote_plus(client_id), quote_plus(secret))  # As RFC 6749 has it.
        self._form = {"grant_type": "client_credentials", **({"scope": scope} if scope else {})}
        # The OAuth server may be public where the brokers are private.
        self._tls = ssl.create_default_context()
        if ca_file:
            self._tls.load_verify_locations(ca_file)
        self._lock = Lock()
        self._token = ""
        self._failure: KafkaError = KafkaConnectionError("The OAuth token has expired.")
        self._ask_at = self._expires_at = 0.0

    def token(self) -> str:
        with self._lock:
            now = time.time()
            if now >= self._ask_at:
                try:
                    grant = self._ask()
                except KafkaError as error:
                    self._failure, self._ask_at = error, time.time() + _RETRY_SECONDS
                else:
                    self._token, self._expires_at = grant.access_token, now + grant.expires_in
                    self._ask_at = now + _RENEW_AT_SHARE * grant.expires_in
                    return self._token
            if now < self._expires_at:
                return self._token
            raise self._failure.with_traceback(None)

    def _ask(self) -> _Grant:
        try:
            response = httpx2.post(
                self._url,
                data=self._form,
                auth=self._login,
                verify=self._tls,
                timeout=_ASK_SECONDS,
                # A proxy would see the secret of a request that is not encrypted.
                trust_env=self._url.startswith("https:"),
            )
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise KafkaConnectionError(f"No token from {self._url}: {error}") from None
        answer = f"{self._url} answered HTTP {response.status_code}"
        if response.is_server_error or response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
            raise KafkaConnectionError(answer)
        try:
            return _Grant.model_validate_json(response.content)
        except ValidationError:
            code = re.search(r'"error"\s*:\s*"(\w{1,40})"', response.text)
            raise SaslAuthenticationFailed(
                f"{answer} with {code[1] if code else 'no token'}."
            ) from None


_shared_credentials = cache(_ClientCredentials)


def _client_credentials(settings: Settings) -> _ClientCredentials:
    url, client_id = settings.kafka_oauth_token_url, settings.kafka_oauth_client_id
    secret = settings.kafka_oauth_client_secret
    if not (url and client_id and secret):
        raise KafkaSetupError(
            "OAUTHBEARER needs kafka_oauth_token_url, kafka_oauth_client_id and "
            "kafka_oauth_client_secret, or else kafka_oauth_provider."
        )
    if url.startswith("http:") and urlsplit(url).hostname not in _LOOPBACK:
        raise KafkaSetupError("kafka_oauth_token_url must be https, since it is sent a secret.")
    return _shared_credentials(
        url,
        client_id,
        secret.get_secret_value(),
        settings.kafka_oauth_scope,
        settings.kafka_ca_file,
    )


def _own_function(path: str) -> Callable[[], object]:
    try:
        found: object = pkgutil.resolve_name(path)
    except Exception as error:  # Importing runs the operator's code, which may raise anything.
        raise KafkaSetupError(
            f"kafka_oauth_provider: cannot load {path!r} ({type(error).__name__}: {error}). "
            "Give package.module:name, for a module that is installed or on PYTHONPATH."
        ) from None
    if not callable(found):
        raise KafkaSetupError(f"kafka_oauth_provider: {path} must be a function.")
    return found


def _extension(pair: str) -> tuple[str, str]:
    if not (parts := re.fullmatch(r"([A-Za-z]+)=([ -~]+)", pair)):
        raise KafkaSetupError("kafka_oauth_extensions: give each as name=value.")
    return parts[1], parts[2]

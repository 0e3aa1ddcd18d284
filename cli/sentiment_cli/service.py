"""The client that commands use to reach the running service."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self
from urllib.parse import quote

import click
import httpx2

from sentiment_cli.terminal import plain
from sentiment_streams.settings import Settings, SettingsError
from sentiment_streams.token import find_token

_PATIENCE_S = 5


class ServiceError(click.ClickException):
    """The service refused a request, or, when `status` is None, could not be reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(plain(message))
        self.status = status


def path_segment(session_id: str) -> str:
    """Spell an id for a path. Dots are escaped too, or `..` would be taken for a parent."""
    return quote(session_id, safe="", errors="surrogateescape").replace(".", "%2E")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.url = settings.service_url
        try:
            token = find_token(settings)
        except SettingsError as error:
            raise ServiceError(str(error)) from None
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {token}".encode().decode("latin-1")}
            if token
            else {},
            # The service itself waits for a worker, and its error then says more than ours could.
            timeout=settings.reply_timeout_ms / 1000 + _PATIENCE_S,
            # A proxy from the environment would see the token and people's messages.
            mounts={"http://": httpx2.HTTPTransport()},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def get(self, path: str) -> Any:
        return self._call("GET", path)

    def post(self, path: str, body: object) -> Any:
        return self._call("POST", path, json=body)

    def delete(self, path: str) -> Any:
        return self._call("DELETE", path)

    @contextmanager
    def events(self) -> Iterator[Iterator[httpx2.ServerSentEvent]]:
        """Open the event stream. Every event from the moment of entry is delivered."""
        with self._request(
            "GET", "/v1/events", timeout=httpx2.Timeout(_PATIENCE_S, read=None)
        ) as response:
            yield iter(httpx2.EventSource(response))

    def _call(self, method: str, path: str, **options: Any) -> Any:
        with self._request(method, path, **options) as response:
            try:
                return response.json() if response.read() else None
            except ValueError:
                raise self._stranger(response) from None

    @contextmanager
    def _request(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        try:
            with self._client.stream(method, self.url + path, **options) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except httpx2.ConnectError as error:
            raise ServiceError(
                f"Cannot reach the service at {self.url} ({error}). "
                "Start it with `sentiment serve`, or say where it is with SENTIMENT_URL."
            ) from None
        except httpx2.LocalProtocolError:
            # The library's own text would quote the header, and so the token.
            raise ServiceError("The token has characters that cannot be sent.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ServiceError(f"No answer from the service at {self.url}: {error}") from None

    def _refusal(self, response: httpx2.Response) -> ServiceError:
        response.read()
        try:
            cause = response.json()["error"]
        except (ValueError, KeyError, TypeError):
            return self._stranger(response)
        return ServiceError(f"The service at {self.url} says: {cause}", response.status_code)

    def _stranger(self, response: httpx2.Response) -> ServiceError:
        return ServiceError(
            f"{self.url} answered HTTP {response.status_code}, but not as this service does. "
            "Check the port or SENTIMENT_URL.",
            response.status_code,
        )

"""The client that commands use to reach the running service. Every failure is one sentence."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self
from urllib.parse import quote

import httpx2

from mcp_sentiment.core.service_access import SOCKET_URL, ServiceAccess, UnprovenError
from sentiment_streams.errors import UserError
from sentiment_streams.limits import MAX_SESSIONS
from sentiment_streams.printable import plain
from sentiment_streams.settings import Settings, SettingsError

_TIMEOUT_SECONDS = 5


class ServiceError(UserError):
    """A server refused a request, or, when `status` is None, could not be reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(plain(message))
        self.status = status


def path_segment(name: str) -> str:
    """Spell an id for a path. Dots are escaped too, or `..` would be taken for a parent."""
    return quote(name, safe="").replace(".", "%2E")


class Client:
    """HTTP with a bearer token. OpenClaw's gateway is reached this way too."""

    server: ClassVar[str]
    when_unreachable: ClassVar[str]

    def __init__(self, url: str, token: str | None, timeout_s: float, **options: Any) -> None:
        self.url = url.rstrip("/")
        self._http = httpx2.Client(
            headers={b"Authorization": f"Bearer {token}".encode()} if token else {},
            timeout=timeout_s,
            # Naming a transport rules out the environment's proxy, which would see the token.
            # Certificates take a while to load, so they are loaded only where they are used.
            transport=httpx2.HTTPTransport(verify=not url.lower().startswith("http://")),
            **options,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str) -> Any:
        return self._call("GET", path)

    def post(self, path: str, body: object) -> Any:
        return self._call("POST", path, json=body)

    def put(self, path: str, body: object) -> Any:
        return self._call("PUT", path, json=body)

    def delete(self, path: str) -> Any:
        return self._call("DELETE", path)

    @contextmanager
    def request(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        """Yield a successful response, whose body has not been read yet."""
        try:
            with self._http.stream(method, self.url + path, **options) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except (httpx2.ConnectError, httpx2.UnsupportedProtocol, httpx2.InvalidURL) as error:
            raise ServiceError(
                f"Cannot reach {self.server} at {self.url} ({error}). {self.when_unreachable}"
            ) from None
        except UnprovenError as error:
            raise ServiceError(str(error), httpx2.codes.UNAUTHORIZED) from None
        except httpx2.LocalProtocolError:
            # The library's own text would quote the header, and so the token.
            raise ServiceError("The token has characters that cannot be sent.") from None
        except httpx2.HTTPError as error:
            raise ServiceError(f"No answer from {self.server} at {self.url}: {error}") from None

    def _call(self, method: str, path: str, **options: Any) -> Any:
        with self.request(method, path, **options) as response:
            try:
                return response.json() if response.read() else None
            except ValueError:
                raise self._wrong_server(response) from None

    def _refusal(self, response: httpx2.Response) -> ServiceError:
        response.read()
        try:
            error = response.json()["error"]
            cause = error if isinstance(error, str) else error["message"]
        except (ValueError, KeyError, TypeError):
            return self._wrong_server(response)
        return ServiceError(f"{self.server.capitalize()} says: {cause}", response.status_code)

    def _wrong_server(self, response: httpx2.Response) -> ServiceError:
        status = response.status_code
        return ServiceError(
            f"{self.url} answered HTTP {status}, but not as {self.server} does.", status
        )


class Service(Client):
    server = "the service"
    when_unreachable = "Start it with `sentiment serve`, or say where it is with SENTIMENT_URL."

    def __init__(self, settings: Settings) -> None:
        try:
            access = ServiceAccess(settings)
        except SettingsError as error:
            raise ServiceError(str(error)) from None
        # The service itself waits for a worker, and its error then says more than ours could.
        timeout_s = settings.reply_timeout_ms / 1000 + _TIMEOUT_SECONDS
        # The socket carries no TLS, so it needs no certificates.
        mounts = {SOCKET_URL: httpx2.HTTPTransport(uds=str(settings.socket_path), verify=False)}
        super().__init__(settings.service_url, None, timeout_s, auth=access, mounts=mounts)

    def sessions(self, limit: int = MAX_SESSIONS, **filters: object) -> list[str]:
        """The ids of live sessions, most recently written first."""
        return list(
            self._call("GET", "/v1/sessions", params={"limit": limit, **filters})["sessions"]
        )

    def reading(self, session_id: str) -> dict[str, Any]:
        return dict(self.get(f"/v1/sessions/{path_segment(session_id)}"))

    def explanation(self, session_id: str) -> list[str]:
        """Lines that are fit to print."""
        text: str = self.get(f"/v1/explanations/{path_segment(session_id)}")["text"]
        return [plain(line) for line in text.split("\n")]

    def reset(self, session_id: str) -> None:
        self.delete(f"/v1/sessions/{path_segment(session_id)}")

    @contextmanager
    def events(self, **filters: object) -> Iterator[Iterator[httpx2.ServerSentEvent]]:
        """Open the event stream, which may be silent for any length of time."""
        timeout = httpx2.Timeout(_TIMEOUT_SECONDS, read=None)
        with self.request("GET", "/v1/events", params=filters, timeout=timeout) as response:
            yield iter(httpx2.EventSource(response))

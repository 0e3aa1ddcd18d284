"""Connects our clients to the service, without sending the token or a message to another program.

A client prefers the service's Unix socket, which only this account can have made. If there is none,
as when the service is in a container, the program on the port must pass a challenge before each
request. A local address in the `url` setting must pass it too, unless a token was given with it: a
forwarded port cannot pass, and the token in this machine's file is not meant for one.
"""

import os
import socket
from collections.abc import Generator
from http.client import HTTP_PORT
from pathlib import Path

import httpx2

from mcp_sentiment.core.addresses import is_loopback
from mcp_sentiment.core.proof import CHALLENGE_HEADER, PROOF_HEADER, new_challenge, proof_for
from sentiment_streams.settings import Settings
from sentiment_streams.settings.token import find_token

SOCKET_URL = "http://socket.invalid"
"""The key under which a client mounts its transport for the socket."""
_SECONDS_TO_PROVE = 5


class UnprovenError(httpx2.TransportError):
    def __init__(self, settings: Settings) -> None:
        super().__init__(
            f"The program at {settings.service_url} does not know our token, so it was sent "
            "nothing. If it is the service, set SENTIMENT_TOKEN to what `sentiment token` prints "
            "where it runs. If it is an older release, restart it. If its port is forwarded from "
            "another, set both SENTIMENT_URL and SENTIMENT_TOKEN."
        )


def is_our_live_socket(path: Path) -> bool:
    try:
        if path.stat().st_uid != os.getuid():
            return False
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(1)
            probe.connect(str(path))
    except OSError:
        return False
    return True


class ServiceAccess(httpx2.Auth):
    """A client's `auth`. It picks socket or port for each request, as the service may restart."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._token = find_token(settings)

    def auth_flow(self, request: httpx2.Request) -> Generator[httpx2.Request, httpx2.Response]:
        # The service makes the token on its first start, which may come after ours.
        self._token = self._token or find_token(self._settings)
        if not self._settings.url and is_our_live_socket(self._settings.socket_path):
            request.url = httpx2.URL(SOCKET_URL, raw_path=request.url.raw_path)
        elif self._needs_proof(request.url):
            yield from self._demand_proof(request.url.port or HTTP_PORT)
        request.headers["Authorization"] = f"Bearer {self._token or 'missing'}"
        yield request

    def _needs_proof(self, url: httpx2.URL) -> bool:
        is_local = url.scheme == "http" and is_loopback(url.host)
        return not self._settings.url or (is_local and not self._settings.token)

    def _demand_proof(self, port: int) -> Generator[httpx2.Request, httpx2.Response]:
        token = self._token or ""
        challenge = new_challenge(token, port)
        response = yield httpx2.Request(
            "GET",
            f"{self._settings.service_url}/healthz",
            headers={CHALLENGE_HEADER: challenge},
            extensions={"timeout": httpx2.Timeout(_SECONDS_TO_PROVE).as_dict()},
        )
        if not token or response.headers.get(PROOF_HEADER) != proof_for(challenge, token, port):
            raise UnprovenError(self._settings)

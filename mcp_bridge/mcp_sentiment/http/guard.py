"""The checks that every request but the two probes must pass: Host, Origin, token and size."""

import hmac
from functools import lru_cache

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from mcp_sentiment.core.addresses import as_ip, host_name, is_loopback
from mcp_sentiment.core.failures import REQUEST_TOO_LARGE
from mcp_sentiment.http.errors import error_response
from sentiment_streams.limits import MAX_REQUEST_BYTES
from sentiment_streams.settings import Settings

PROBES = ("/healthz", "/readyz")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, token: str) -> None:
        self._app = app
        self._token = token.encode()
        self.origins = {origin.lower().rstrip("/") for origin in settings.allowed_origins}
        names = [settings.host, settings.service_url, *settings.allowed_hosts]
        self._hosts = set(map(host_name, names)) - {""}
        self._serves_other_machines = not is_loopback(settings.host)
        self._is_our_host = lru_cache(maxsize=64)(self._check_host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["path"] in PROBES else self._refusal(dict(scope["headers"]))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: dict[bytes, bytes]) -> Response | None:
        if not self._is_our_host(headers.get(b"host", b"")):
            return error_response("This Host is not served. Add it to `allowed_hosts`.", 421)
        if b"origin" in headers and not self._is_allowed_origin(headers[b"origin"]):
            return error_response("This Origin is not allowed. Add it to `allowed_origins`.", 403)
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer" or not hmac.compare_digest(token.strip(), self._token):
            return error_response(
                "The token is missing or wrong. Send `Authorization: Bearer TOKEN`, with the token "
                "that `sentiment token` prints on the service's machine.",
                401,
                {"WWW-Authenticate": "Bearer"},
            )
        # Starlette refuses this too, but in plain text that does not name the limit.
        if int(headers.get(b"content-length", 0)) > MAX_REQUEST_BYTES:
            return error_response(REQUEST_TOO_LARGE, 413)
        return None

    def _check_host(self, header: bytes) -> bool:
        name = host_name(header.decode("latin-1"))
        if is_loopback(name) or name in self._hosts or "*" in self._hosts:
            return True
        # DNS rebinding needs a name, so an address, such as a pod's, is safe.
        return self._serves_other_machines and as_ip(name) is not None

    def _is_allowed_origin(self, header: bytes) -> bool:
        origin = header.decode("latin-1").lower()
        return origin in self.origins or is_loopback(host_name(origin))

"""The history route of OpenClaw's gateway."""

import io
import os

import httpx2

from mcp_sentiment.core.addresses import host_name, is_loopback
from sentiment_history.transcripts import Entry, read_stream
from sentiment_hosts.openclaw.home import read_config
from sentiment_hosts.service_client import Client, ServiceError, path_segment
from sentiment_hosts.setup.edits import lookup

_TIMEOUT_S = 20
# Tool results count as messages, and an agent can make many between two of the person's.
_HISTORY_LENGTH = 500


class Gateway(Client):
    server = "the gateway"
    when_unreachable = "Start OpenClaw, or say where it is with --gateway URL."

    def __init__(self, url: str) -> None:
        token: object = os.environ.get("OPENCLAW_GATEWAY_TOKEN")
        # The token in this machine's configuration is for this machine's gateway alone.
        if not token and is_loopback(host_name(url)):
            token = lookup(read_config(), "gateway", "auth", "token")
        super().__init__(url, token if isinstance(token, str) else None, _TIMEOUT_S)

    def history(self, key: str) -> list[Entry] | None:
        """The session's latest turns since its last reset, or None if there is no such session."""
        path = f"/sessions/{path_segment(key)}/history"
        try:
            with self.request("GET", path, params={"limit": _HISTORY_LENGTH}) as response:
                return list(read_stream(self.url + path, io.BytesIO(response.read())))
        except ServiceError as error:
            if error.status == httpx2.codes.NOT_FOUND and "Session not found" in error.message:
                return None
            if error.status == httpx2.codes.UNAUTHORIZED:
                raise ServiceError(
                    f"{error.message}. Set OPENCLAW_GATEWAY_TOKEN.", error.status
                ) from None
            raise

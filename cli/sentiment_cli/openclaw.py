"""How OpenClaw names sessions, and its gateway's history route."""

import io
import os
import re

import click
import httpx2

from sentiment_cli.client import Client, ServiceError, path_segment
from sentiment_cli.setup.edits import lookup
from sentiment_cli.setup.openclaw_home import read_config
from sentiment_cli.transcripts import Turn, read_stream
from sentiment_engine import DEFAULT_SESSION

MAIN_SESSION_KEY = "agent:main:main"
SENDER_MARK = "|"
"""The plugin names a window `<session key>|<sender>`, but the owner's main chat `main`."""

_TIMEOUT_S = 20
# Tool results count as messages, and an agent can make many between two of the person's.
_HISTORY_LENGTH = 500


def window_id(session_key: str) -> str:
    return DEFAULT_SESSION if session_key == MAIN_SESSION_KEY else session_key


def session_key(window: str) -> str:
    return MAIN_SESSION_KEY if window == DEFAULT_SESSION else window.partition(SENDER_MARK)[0]


def is_group(key: str) -> bool:
    return re.search(":(group|channel):", key) is not None


class Gateway(Client):
    server = "the gateway"
    when_unreachable = "Start OpenClaw, or say where it is with --gateway URL."

    def __init__(self, url: str) -> None:
        token: object = os.environ.get("OPENCLAW_GATEWAY_TOKEN")
        # The token in this machine's configuration is for this machine's gateway alone.
        if not token and re.fullmatch(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?/?", url):
            token = lookup(read_config(), "gateway", "auth", "token")
        super().__init__(url, token if isinstance(token, str) else None, _TIMEOUT_S)

    def history(self, key: str) -> list[Turn]:
        """The session's latest turns since its last reset."""
        path = f"/sessions/{path_segment(key)}/history"
        try:
            with self.request("GET", path, params={"limit": _HISTORY_LENGTH}) as response:
                return list(read_stream(self.url + path, io.BytesIO(response.read())))
        except ServiceError as error:
            if error.status == httpx2.codes.NOT_FOUND and "Session not found" in error.message:
                click.echo(error.message, err=True)
                return []
            if error.status == httpx2.codes.UNAUTHORIZED:
                raise ServiceError(
                    f"{error.message}. Set OPENCLAW_GATEWAY_TOKEN.", error.status
                ) from None
            raise

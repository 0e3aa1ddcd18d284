"""Where OpenClaw keeps things, how it names sessions, and its gateway's history route."""

import io
import os
import re
from pathlib import Path
from typing import Any

import click
import httpx2
import json5

from sentiment_cli.client import Client, ServiceError, path_segment
from sentiment_cli.transcripts import Turn, read_stream
from sentiment_streams.records import DEFAULT_SESSION

MAIN_SESSION_KEY = "agent:main:main"
SENDER_MARK = "|"
"""The plugin names a window `<session key>|<sender>`, but the owner's main chat `main`."""

_DEFAULT_PORT = 18789
_TIMEOUT_S = 20
# Tool results count as messages, and an agent can make many between two of the person's.
_HISTORY_LENGTH = 500


def window_id(session_key: str) -> str:
    return DEFAULT_SESSION if session_key == MAIN_SESSION_KEY else session_key


def session_key(window: str) -> str:
    return MAIN_SESSION_KEY if window == DEFAULT_SESSION else window.partition(SENDER_MARK)[0]


def is_group(key: str) -> bool:
    return re.search(":(group|channel):", key) is not None


def state_folder() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "default")
    name = ".openclaw" if profile in ("", "default") else f".openclaw-{profile}"
    return Path(os.environ.get("OPENCLAW_STATE_DIR") or Path.home() / name).expanduser()


def read_config() -> dict[str, Any]:
    path = Path(os.environ.get("OPENCLAW_CONFIG_PATH") or state_folder() / "openclaw.json")
    try:
        return dict(json5.loads(path.expanduser().read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise click.ClickException(f"Cannot read {path}: {error.strerror}") from None
    except (ValueError, TypeError):
        raise click.ClickException(f"{path} is not valid. Try `openclaw doctor`.") from None


def workspace() -> Path:
    chosen = _setting("agents", "defaults", "workspace") or os.environ.get("OPENCLAW_WORKSPACE_DIR")
    return Path(str(chosen)).expanduser() if chosen else state_folder() / "workspace"


def gateway_url() -> str:
    port = os.environ.get("OPENCLAW_GATEWAY_PORT") or _setting("gateway", "port") or _DEFAULT_PORT
    return f"http://127.0.0.1:{port}"


def _setting(*path: str) -> object:
    found: Any = read_config()
    for name in path:
        found = found.get(name) if isinstance(found, dict) else None
    return found


class Gateway(Client):
    server = "the gateway"
    when_unreachable = "Start OpenClaw, or say where it is with --gateway URL."

    def __init__(self, url: str) -> None:
        token: object = os.environ.get("OPENCLAW_GATEWAY_TOKEN")
        # The token in this machine's configuration is for this machine's gateway alone.
        if not token and re.fullmatch(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?/?", url):
            token = _setting("gateway", "auth", "token")
        super().__init__(url, token if isinstance(token, str) else None, _TIMEOUT_S)

    def history(self, key: str) -> list[Turn]:
        """The session's latest turns since its last reset."""
        path = f"/sessions/{path_segment(key)}/history"
        try:
            with self.request("GET", path, params={"limit": _HISTORY_LENGTH}) as response:
                return list(read_stream(self.url + path, io.BytesIO(response.read())))
        except ServiceError as error:
            if error.status == httpx2.codes.UNAUTHORIZED:
                raise ServiceError(
                    f"{error.message}. Set OPENCLAW_GATEWAY_TOKEN.", error.status
                ) from None
            raise

"""The client that commands use to reach the running service."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from sentiment_cli.client import Client, path_segment
from sentiment_cli.client import ServiceError as ServiceError
from sentiment_cli.terminal import plain
from sentiment_streams.limits import MAX_SESSIONS
from sentiment_streams.settings import Settings, SettingsError
from sentiment_streams.settings.token import find_token

_PATIENCE_S = 5


class Service(Client):
    server = "the service"
    when_unreachable = "Start it with `sentiment serve`, or say where it is with SENTIMENT_URL."

    def __init__(self, settings: Settings) -> None:
        try:
            token = find_token(settings)
        except SettingsError as error:
            raise ServiceError(str(error)) from None
        # The service itself waits for a worker, and its error then says more than ours could.
        super().__init__(
            settings.service_url, token, settings.reply_timeout_ms / 1000 + _PATIENCE_S
        )

    def sessions(self, limit: int = MAX_SESSIONS) -> list[str]:
        """The ids of live sessions, most recently written first."""
        return list(self.get(f"/v1/sessions?limit={limit}")["sessions"])

    def reading(self, session_id: str) -> dict[str, Any]:
        return dict(self.get(f"/v1/sessions/{path_segment(session_id)}"))

    def explanation(self, session_id: str) -> list[str]:
        """Lines that are fit to print."""
        text: str = self.get(f"/v1/explanations/{path_segment(session_id)}")["text"]
        return [plain(line) for line in text.split("\n")]

    def reset(self, session_id: str) -> None:
        self.delete(f"/v1/sessions/{path_segment(session_id)}")

    @contextmanager
    def events(self) -> Iterator[Iterator[httpx2.ServerSentEvent]]:
        """Open the event stream, which may be silent for any length of time."""
        timeout = httpx2.Timeout(_PATIENCE_S, read=None)
        with self.request("GET", "/v1/events", timeout=timeout) as response:
            yield iter(httpx2.EventSource(response))

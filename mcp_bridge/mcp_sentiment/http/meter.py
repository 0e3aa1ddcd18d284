"""Counts and times each request, and keeps the text of an unforeseen error out of the log."""

import time

from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mcp_sentiment.core.failures import report_failure
from mcp_sentiment.core.metrics import BridgeMetrics
from mcp_sentiment.http.error_answers import error_response


class Meter:
    def __init__(self, app: ASGIApp, metrics: BridgeMetrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, has_answered = time.perf_counter(), False

        async def send_and_count(message: Message) -> None:
            nonlocal has_answered
            if message["type"] == "http.response.start":
                has_answered = True
                if isinstance(route := scope.get("route"), APIRoute):
                    seconds = time.perf_counter() - started
                    self._metrics.request(route.path_format, message["status"], seconds)
            await send(message)

        try:
            await self._app(scope, receive, send_and_count)
        except Exception as error:  # uvicorn would log the error's text, which may quote a person.
            failure = error_response(report_failure("A request", error), 500)
            if not has_answered:
                await failure(scope, receive, send_and_count)

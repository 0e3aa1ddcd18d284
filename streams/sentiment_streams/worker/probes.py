"""A worker's only port: metrics and the two probes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import CollectorRegistry, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.listening import listen
from sentiment_streams.metrics.sharing import serving


class _Quiet(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def serve_probes(
    host: str, port: int, registry: CollectorRegistry, problem: Callable[[], str | None]
) -> Iterator[None]:
    metrics = make_wsgi_app(registry)

    def answer(request: dict[str, Any], start: Callable[..., Any]) -> Iterable[bytes]:
        status, text = "200 OK", "ok"
        match request["PATH_INFO"]:
            case "/metrics":
                return list(metrics(request, start))
            case "/readyz" if reason := problem():
                status, text = "503 Service Unavailable", reason
            case path if path not in ("/healthz", "/readyz"):
                status, text = "404 Not Found", "A worker serves /metrics, /healthz and /readyz."
        start(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]

    class Server(ThreadingWSGIServer):
        def server_bind(self) -> None:
            self.socket.close()
            self.socket, self.server_name, self.server_port = listen(host, port), host, port
            self.setup_environ()

    try:
        server = make_server(host, port, answer, Server, _Quiet)
    except OSError as error:
        raise KafkaSetupError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    with serving(server):
        yield

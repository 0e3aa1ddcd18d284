"""Lets one scrape of a bridge carry the metrics of the worker beside it, for `sentiment up`."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from socketserver import BaseServer, StreamRequestHandler, UnixStreamServer
from threading import Thread

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from sentiment_streams.settings import SettingsError

_WAIT_SECONDS = 2


@contextmanager
def serving(server: BaseServer) -> Iterator[None]:
    """On a thread, so that it answers however busy the event loop is."""
    with server:
        Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


@contextmanager
def share_metrics(registry: CollectorRegistry, path: Path) -> Iterator[None]:
    """Write the worker's metrics to whoever connects. The socket's folder decides who can."""

    class Handler(StreamRequestHandler):
        timeout = _WAIT_SECONDS

        def handle(self) -> None:
            self.wfile.write(generate_latest(registry))

    try:
        if path.is_socket():  # Left by a worker that was killed.
            path.unlink()
        server = UnixStreamServer(str(path), Handler)
    except OSError as error:
        raise SettingsError(f"metrics_socket: cannot listen on {path}: {error}") from None
    with serving(server):
        yield


class WithWorker(Collector):
    """This process's CPU and memory, and all of the worker's metrics if it answers."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._process = ProcessCollector(registry=None)

    def collect(self) -> Iterator[Metric]:
        own = {family.name: family for family in self._process.collect()}
        for family in text_string_to_metric_families(self._ask_worker()):
            if family.name in own:
                for sample in family.samples:
                    own[family.name].add_sample(sample.name, {"process": "worker"}, sample.value)
            else:
                yield family
        yield from own.values()

    def _ask_worker(self) -> str:
        try:
            with socket.socket(socket.AF_UNIX) as link:
                link.settimeout(_WAIT_SECONDS)
                link.connect(str(self._path))
                with link.makefile(encoding="utf-8", newline="\n") as text:
                    return text.read()
        except OSError:
            return ""  # The alert that no worker runs will say so.

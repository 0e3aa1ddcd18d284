"""An OTLP/HTTP receiver, which decodes requests with OpenTelemetry's own protobuf classes."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest


def _plain(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


@contextmanager
def otlp_receiver():
    """Gives its address, and a list with a dict of each event's name, trace and attributes."""
    events = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            assert self.path == "/v1/logs"
            for resource in ExportLogsServiceRequest.FromString(body).resource_logs:
                events.extend(
                    {
                        "name": record.event_name,
                        "trace": (record.trace_id.hex(), record.span_id.hex()),
                        **_plain(resource.resource.attributes),
                        **_plain(record.attributes),
                    }
                    for scope in resource.scope_logs
                    for record in scope.log_records
                )
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", events
        finally:
            server.shutdown()

"""A mock language model on loopback, which speaks OpenAI's and Anthropic's streaming protocols."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "Here is the mock model's answer."


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.next_call = None
        """A tool's name and arguments, to call in answer to the next request that offers tools."""


@contextmanager
def start_model():
    with Model() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        yield model
        model.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        call = None
        if request.get("tools"):
            call, self.server.next_call = self.server.next_call, None
        events = _anthropic if "/messages" in self.path else _openai
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(events(call, f"call_{len(self.server.requests)}")).encode())

    def log_message(self, *_):
        pass


def _openai(call, call_id):
    delta = {"content": REPLY}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta = {
            "tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]
        }
    for choice in (
        {"delta": {"role": "assistant", **delta}},
        {"delta": {}, "finish_reason": "tool_calls" if call else "stop"},
    ):
        yield f"data: {json.dumps({'id': call_id, 'choices': [{'index': 0, **choice}]})}\n\n"
    yield "data: [DONE]\n\n"


def _anthropic(call, call_id):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": call_id, "role": "assistant", "model": "mock", "content": [], "usage": usage}
    ending = {"stop_reason": "tool_use" if call else "end_turn"}
    for event in (
        {"type": "message_start", "message": {"type": "message", **message}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ):
        yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

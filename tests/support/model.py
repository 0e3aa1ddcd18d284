"""A mock language model on loopback, which streams as OpenAI, Anthropic and Google do."""

import itertools
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "Here is the mock model's answer."


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.next_call = None
        """A tool's name and arguments, to call in answer to the next request that offers tools."""
        self.later_calls = []
        self.may_answer = threading.Event()
        """Clear it, and a turn stays open until it is set again."""
        self.may_answer.set()
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)

    def receive(self, request: dict) -> tuple[tuple[str, dict] | None, str]:
        """Return the call to answer with, if there is one, and an id that no other answer has."""
        with self._lock:
            call = None
            if request.get("tools"):
                later = self.later_calls
                call, self.next_call = self.next_call, later.pop(0) if later else None
            # Last, because a test that sees the request may set the next call at once.
            self.requests.append(request)
            return call, f"call_{next(self._numbers)}"


@contextmanager
def start_model():
    with Model() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        yield model
        model.may_answer.set()
        model.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call, call_id = self.server.receive(request)
        self.server.may_answer.wait()
        events = next((speak for part, speak in _PROTOCOLS.items() if part in self.path), _openai)
        with suppress(ConnectionError):  # The person may have interrupted the turn.
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write("".join(events(call, call_id)).encode())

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


def _openai_responses(call, call_id):
    content = [{"type": "output_text", "text": REPLY}]
    item = {"type": "message", "role": "assistant", "content": content}
    if call:
        namespace, _, name = call[0].rpartition("__")  # Codex groups an MCP server's tools.
        item = {"type": "function_call", "name": name, "namespace": namespace or None}
        item |= {"arguments": json.dumps(call[1]), "call_id": call_id}
    for event in (
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id}},
    ):
        yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def _google(call, _call_id):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": REPLY}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield f"data: {json.dumps({'candidates': [candidate]})}\n\n"


_PROTOCOLS = {"/messages": _anthropic, "/responses": _openai_responses, "/models/": _google}

"""Clients that do as little as they can, so that their cost hides none of the service's."""

import http.client
import json
import socket
import subprocess
from typing import Any

TOKEN = "a-token-for-benchmarks"
AUTHORIZATION = {"Authorization": f"Bearer {TOKEN}"}
VERSION = "2026-07-28"
_ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}
_MCP_HEADERS = {
    "Accept": "application/json, text/event-stream",
    "Content-Type": "application/json",
    "MCP-Protocol-Version": VERSION,
}


def _json_rpc(method: str, params: dict[str, Any]) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": _ENVELOPE}}


def _result(reply: dict[str, Any]) -> None:
    assert not reply["result"].get("isError"), reply


class Http:
    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port)

    def send(self, method: str, path: str, body: object = None, **headers: str) -> None:
        data = None if body is None else json.dumps(body).encode()
        self._connection.request(method, path, data, AUTHORIZATION | headers)

    def request(self, method: str, path: str, body: object = None, **headers: str) -> bytes:
        self.send(method, path, body, **headers)
        response = self._connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return answer

    def call_tool(self, name: str, arguments: dict[str, Any]) -> None:
        headers = _MCP_HEADERS | {"Mcp-Method": "tools/call", "Mcp-Name": name}
        body = _json_rpc("tools/call", {"name": name, "arguments": arguments})
        _result(json.loads(self.request("POST", "/mcp", body, **headers)))

    def listen_without_reading(self, uris: list[str]) -> None:
        self._connection.connect()
        self._connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        body = _json_rpc("subscriptions/listen", {"notifications": {"resourceSubscriptions": uris}})
        self.send("POST", "/mcp", body, **_MCP_HEADERS, **{"Mcp-Method": "subscriptions/listen"})

    def close(self) -> None:
        self._connection.close()


class Stdio:
    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere, env=env)

    def call_tool(self, name: str, arguments: dict[str, Any]) -> None:
        assert self._process.stdin and self._process.stdout
        request = _json_rpc("tools/call", {"name": name, "arguments": arguments})
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        self._process.stdin.flush()
        _result(json.loads(self._process.stdout.readline()))

    def close(self) -> None:
        self._process.communicate()

"""One request to the service. A local program gets nothing until it has shown itself to be ours."""

import json
import os
import socket
from http import client
from typing import Any
from urllib.parse import urlsplit

_MAX_ANSWER_BYTES = 65_536


def post(service: dict[str, Any], path: str, body: object) -> Any:
    """`service` is a receipt's connection. Without a socket, its address is trusted."""
    url = urlsplit(service["url"])
    connection = (client.HTTPSConnection if url.scheme == "https" else client.HTTPConnection)(
        url.netloc
    )
    if service["socket"]:
        try:
            connection.sock = _our_socket(service["socket"])
        except OSError:
            _demand_proof(connection, service["token"])
    headers = {
        "Authorization": f"Bearer {service['token']}",
        "Content-Type": "application/json",
        "X-Sentiment-Client": service["client"],
    }
    connection.request("POST", url.path + path, json.dumps(body).encode(), headers)
    response = connection.getresponse()
    if response.status != 200:
        raise ConnectionError(response.status)
    return json.loads(response.read(_MAX_ANSWER_BYTES))


def _our_socket(path: str) -> socket.socket:
    if os.stat(path).st_uid != os.getuid():  # noqa: PTH116 - pathlib is slow to import
        raise PermissionError(path)
    connected = socket.socket(socket.AF_UNIX)
    connected.connect(path)
    return connected


def _demand_proof(connection: client.HTTPConnection, token: str) -> None:
    """For a service with no socket here, such as one in a container."""
    from mcp_sentiment.core.proof import CHALLENGE_HEADER, PROOF_HEADER, new_challenge, proof_for

    challenge = new_challenge(token, connection.port)
    connection.request("GET", "/healthz", headers={CHALLENGE_HEADER: challenge})
    response = connection.getresponse()
    response.read(_MAX_ANSWER_BYTES)
    if response.getheader(PROOF_HEADER) != proof_for(challenge, token, connection.port):
        raise PermissionError(connection.port)
    connection.auto_open = 0  # The proof holds for this connection, and not for a new one.

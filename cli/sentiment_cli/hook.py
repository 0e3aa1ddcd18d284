"""The prompt hook of Claude Code and Cursor: `python -m sentiment_cli.hook RECEIPT`.

It passes the host's JSON to the service and prints the answer. It runs before every prompt, so it
imports as little as it can. It always exits 0, because a host takes exit code 2 as an order to
block the prompt.
"""

import os
import sys
import threading

DEADLINE_SECONDS = 1.0


def ask_service(receipt_path: str, event: bytes) -> bytes:
    import json
    from http.client import HTTPConnection, HTTPSConnection
    from urllib.parse import urlsplit

    with open(receipt_path, "rb") as file:  # noqa: PTH123 - pathlib is slow to import
        receipt = json.load(file)
    service = receipt["connection"]
    url = urlsplit(service["url"])
    connection = (HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc)
    headers = {
        "Authorization": f"Bearer {service['token']}",
        "Content-Type": "application/json",
        "X-Sentiment-Client": service["client"],
    }
    connection.request("POST", f"{url.path}/v1/hooks/{receipt['name']}", event, headers)
    response = connection.getresponse()
    answer = response.read()
    # Claude Code would hand any other text, such as a proxy's page, to the model.
    return answer if response.status == 200 and isinstance(json.loads(answer), dict) else b""


def relay() -> None:
    try:
        sys.stdout.buffer.write(ask_service(sys.argv[1], sys.stdin.buffer.read()))
        sys.stdout.flush()
    except Exception as error:  # Whatever went wrong, the prompt goes on without a hint.
        print(
            f"sentiment: no hint ({type(error).__name__}). Run `sentiment doctor`.", file=sys.stderr
        )


if __name__ == "__main__":
    # A thread, since no socket timeout covers a slow name lookup or an input that stays open.
    worker = threading.Thread(target=relay)
    worker.start()
    worker.join(DEADLINE_SECONDS)
    os._exit(0)

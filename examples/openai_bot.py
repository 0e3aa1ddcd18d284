"""A support bot that adds the hint, hands over on an alert, and carries on without the service.

With `sentiment serve` running, and OPENAI_API_KEY set, type to it:

    SENTIMENT_TOKEN=$(sentiment token) python examples/openai_bot.py MODEL
"""

import os
import sys
import uuid
from typing import Any

import httpx2
from openai import OpenAI

INSTRUCTIONS = "You are the support assistant of a lamp shop."
HANDING_OVER = "I am passing this conversation to a colleague, who will be with you shortly."

sentiment = httpx2.Client(
    base_url=os.environ.get("SENTIMENT_URL", "http://127.0.0.1:8787"),
    headers={"Authorization": f"Bearer {os.environ.get('SENTIMENT_TOKEN', 'unset')}"},
    timeout=0.5,  # A slow service costs a hint, and never a reply.
    trust_env=False,  # People's words must not go to a proxy.
)


def push(session_id: str, role: str, content: str) -> dict[str, Any]:
    message = {"session_id": session_id, "role": role, "content": content}
    try:
        return dict(sentiment.post("/v1/messages", json=message).raise_for_status().json())
    except (httpx2.HTTPError, ValueError) as error:  # A proxy's error page is not JSON.
        print(f"Going on without a reading: {type(error).__name__}", file=sys.stderr)
        return {"hint": "", "alerts": []}


def chat(client: OpenAI, model: str) -> list[dict[str, Any]]:
    """Answer until the input ends, or give the alerts that call for a person."""
    session_id = uuid.uuid4().hex
    history: list[Any] = [{"role": "system", "content": INSTRUCTIONS}]
    for line in filter(None, map(str.strip, sys.stdin)):
        reading = push(session_id, "user", line)
        if reading["alerts"]:
            return list(reading["alerts"])
        history.append({"role": "user", "content": line})
        # The hint is for this turn only, so it goes last and stays out of the history.
        hint: list[Any] = (
            [{"role": "system", "content": reading["hint"]}] if reading["hint"] else []
        )
        stream = client.chat.completions.create(model=model, messages=history + hint, stream=True)
        reply = "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)
        # The bot's own third failure to understand raises an alert too.
        if alerts := push(session_id, "assistant", reply)["alerts"]:
            return list(alerts)
        history.append({"role": "assistant", "content": reply})
        print(reply, flush=True)
    return []


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"Usage: {sys.argv[0]} MODEL")
    with sentiment, OpenAI() as client:
        if alerts := chat(client, sys.argv[1]):
            print(HANDING_OVER)
            print("Reasons:", *(alert["reason"] for alert in alerts), file=sys.stderr)

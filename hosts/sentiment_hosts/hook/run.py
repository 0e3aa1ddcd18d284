"""Takes a host's event to the service, and prints the hint that comes back."""

import json
import os
import sys
from threading import Timer
from typing import Any

from mcp_sentiment.hooks.hosts import HOSTS, Host
from sentiment_hosts.hook.host_transcript import LABEL
from sentiment_hosts.hook.outgoing import is_scripted, report_of
from sentiment_hosts.installations import INSTALLATIONS
from sentiment_hosts.receipt_format import parse_receipt

_SECONDS_IN_THE_WAY = 1
_SECONDS_IN_THE_BACKGROUND = 5


def run(receipt_path: str) -> None:
    deadline = _exit_after(_SECONDS_IN_THE_WAY)
    fields = json.loads(sys.stdin.buffer.read().decode("utf-8-sig"))
    with open(receipt_path, encoding="utf-8-sig") as file:  # noqa: PTH123 - pathlib is slow
        receipt = parse_receipt(file.read(), receipt_path)
    host = HOSTS[receipt["name"]]
    # OpenClaw marks all that it starts. Its plugin knows who is speaking, and who has opted out.
    if os.environ.get("OPENCLAW_CLI") or host.is_borrowed(fields):
        return
    if receipt.get("hears_scripts"):
        if fields.get("source") == "sdk":
            del fields["source"]  # The service would drop the prompt for it.
    elif is_scripted(host, fields):
        return
    if host.event_of(fields) in host.side_events:
        deadline.cancel()
        if not INSTALLATIONS[host.name].has_async_hooks:
            _leave_the_host()
        _exit_after(_SECONDS_IN_THE_BACKGROUND)
    if report := report_of(host, fields):
        from sentiment_hosts.hook.delivery import post  # Slow, so not before the host is let go.

        answer = post(receipt["connection"], f"/v1/hooks/{host.name}", report)
        if host.event_of(fields) == host.prompt_event:
            print(json.dumps(host.output(_hint_in(host, answer))), flush=True)


def _exit_after(seconds: float) -> Timer:
    """A thread, since no socket timeout covers a slow name lookup or an input that stays open."""
    timer = Timer(seconds, os._exit, [0])
    timer.start()
    return timer


def _leave_the_host() -> None:
    """Go on in a process that the host does not wait for."""
    if os.fork():
        os._exit(0)
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())


def _hint_in(host: Host, answer: Any) -> str:
    """One line under our label. Any other part of an answer could block or redirect the prompt."""
    hint = host.hint_in(answer)
    is_hint = isinstance(hint, str) and hint.startswith(LABEL) and len(hint.splitlines()) == 1
    return str(hint) if is_hint else ""

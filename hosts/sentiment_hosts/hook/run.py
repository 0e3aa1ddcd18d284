"""Takes a host's event to the service, and prints the hint that comes back."""

import json
import os
import sys
from threading import Timer
from typing import Any

from mcp_sentiment.core.hosts import (
    CLAUDE_CODE,
    CODEX,
    CURSOR,
    GEMINI,
    HOSTS,
    PROMPT_FIELD,
    Host,
)
from mcp_sentiment.core.notices import UNKNOWN_CHAT
from sentiment_engine.authorship.host_marks import has_script_flags, is_run_by_openclaw, is_scripted
from sentiment_engine.hints import HINT_LABEL
from sentiment_hosts.hook.host_files import TRANSCRIPT_FIELD, codex_source, lacks
from sentiment_hosts.hook.payload import payload_of
from sentiment_hosts.hook.schedules import is_scheduled, save_jobs
from sentiment_hosts.receipt_format import parse_receipt

_BLOCKING_SECONDS = 1
_BACKGROUND_SECONDS = 5
_CURSOR_RESULT_FIELDS = ("tool_output", "error_message")


def run(receipt_path: str) -> None:
    deadline = _exit_after(_BLOCKING_SECONDS)
    fields = json.loads(sys.stdin.buffer.read().decode("utf-8-sig"))
    with open(receipt_path, encoding="utf-8-sig") as file:  # noqa: PTH123
        receipt = parse_receipt(file.read(), receipt_path)
    host = HOSTS[receipt["name"]]
    if host.is_from_another_program(fields):
        return
    event, session_id = host.event_of(fields), fields[host.session_field]
    if host.one_chat_per_process and event in (host.prompt_event, host.start_event):
        from sentiment_hosts.hook.host_process import record_chat

        # Also for a chat that is not heard, whose tool calls then reach its own empty session.
        record_chat(receipt_path, host.name, session_id)
    if is_run_by_openclaw(os.environ):
        return
    if host.schedule_field:
        if event == host.reply_event:
            save_jobs(receipt_path, session_id, fields.get(host.schedule_field))
        elif event == host.prompt_event and is_scheduled(
            receipt_path, session_id, fields[PROMPT_FIELD]
        ):
            return
    if receipt.get("hears_scripts"):
        if fields.get("source") == "sdk":
            del fields["source"]  # The service would drop the prompt for it.
    elif _is_scripted(host, fields):
        return
    # Nothing ties Cursor's MCP calls to a chat. When one is refused, the model is told the id.
    if host is CURSOR and UNKNOWN_CHAT in str([fields.get(name) for name in _CURSOR_RESULT_FIELDS]):
        print(json.dumps({"additional_context": _id_note(session_id)}), flush=True)

    is_side_event = event in host.side_events
    if is_side_event and host.has_async_hooks:
        deadline.cancel()
        _exit_after(_BACKGROUND_SECONDS)
    if not (payload := payload_of(host, fields)):
        return
    request = (receipt["connection"], f"/v1/hooks/{host.name}", payload)
    if is_side_event and not host.has_async_hooks:
        _post_in_background(request)
        return
    answer = _post(*request)
    if event == host.prompt_event:
        notes, id_note = [_hint_in(host, answer)], _id_note(session_id)
        if _has_anonymous_entry(host, receipt) and lacks(fields.get(TRANSCRIPT_FIELD), id_note):
            notes.append(id_note)
        print(json.dumps(host.output("\n".join(filter(None, notes)))), flush=True)


def _is_scripted(host: Host, fields: dict[str, Any]) -> bool:
    """Whether a script runs the host. No event says so, and so the service cannot tell."""
    if host is CODEX:
        transcript = fields.get(TRANSCRIPT_FIELD, "")
        # `codex exec --ephemeral` keeps no transcript.
        return transcript is None or is_scripted({"source": codex_source(transcript)})
    if host is CLAUDE_CODE and is_scripted({"entrypoint": os.getenv("CLAUDE_CODE_ENTRYPOINT")}):
        return True
    if host not in (CLAUDE_CODE, GEMINI):
        return False
    from sentiment_hosts.hook.host_process import host_flags, is_piped

    # The flags count for Claude Code too, since a script inherits the entrypoint of the app whose
    # agent started it. Gemini CLI needs no flag: in a pipe, it answers one prompt and exits.
    return has_script_flags(host_flags(host.name)) or (host is GEMINI and is_piped(host.name))


def _has_anonymous_entry(host: Host, receipt: dict[str, Any]) -> bool:
    """Earlier releases installed HTTP entries, through which only Codex says which chat calls."""
    edits = (edit for edits in receipt["plan"]["documents"].values() for edit in edits)
    has_http_entry = any("url" in edit["value"] for edit in edits if "sentiment" in edit["keys"])
    return has_http_entry and host is not CODEX


def _id_note(session_id: str) -> str:
    return (
        f"[From Sentiment Archaeology] For its tools, the session_id of this chat is {session_id}"
    )


def _exit_after(seconds: float) -> Timer:
    """A thread, since no socket timeout covers a slow name lookup or an input that stays open."""
    timer = Timer(seconds, os._exit, [0])
    timer.start()
    return timer


def _post(connection: dict[str, Any], path: str, payload: object) -> Any:
    if not connection["url"].lower().startswith("https:"):
        # Keeps http.client from loading OpenSSL, which is an eighth of the hook's time.
        sys.modules["ssl"] = None  # type: ignore[assignment]
    from sentiment_hosts.hook.delivery import post

    return post(connection, path, payload)


def _post_in_background(request: object) -> None:
    """In a new interpreter, because a forked one crashes on macOS when it looks up a host name."""
    from subprocess import DEVNULL, PIPE, Popen

    command = [sys.executable, "-E", "-P", "-m", __name__]
    child = Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
    assert child.stdin
    with child.stdin:
        child.stdin.write(json.dumps(request).encode())


def _hint_in(host: Host, answer: Any) -> str:
    """One line under our label. Any other part of an answer could block or redirect the prompt."""
    hint = host.hint_in(answer)
    is_hint = isinstance(hint, str) and hint.startswith(HINT_LABEL) and len(hint.splitlines()) == 1
    return str(hint) if is_hint else ""


if __name__ == "__main__":  # The process that `_post_in_background` starts.
    _exit_after(_BACKGROUND_SECONDS)
    try:
        _post(*json.load(sys.stdin))
    finally:
        os._exit(0)

"""The events that each coding host sends to a hook, and the answer that it expects.

The command hook imports this before every prompt, so it must import next to nothing itself.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

EVENT_FIELD = "hook_event_name"
PROMPT_FIELD = "prompt"
HINT_STANDS_FIELD = "hint_stands"
"""Ours: whether the last note in the host's history is a hint, if the caller can tell."""

Meaning = Literal["interrupt", "refusal", "tool_failed", "tool_worked", "nothing"]


class Sign(NamedTuple):
    """What an event without words means, if its fields have these values."""

    event: str
    fields: Mapping[str, object]
    meaning: Meaning


class Host(NamedTuple):
    name: str
    title: str
    session_field: str = "session_id"
    turn_field: str = ""
    prompt_event: str = "UserPromptSubmit"
    reply_event: str = "Stop"
    reply_field: str = "last_assistant_message"
    schedule_field: str = ""
    """Of the reply event: the jobs that will later send a prompt as if the person had."""
    tool_batch_event: str = ""
    """Holds what the person typed to refuse a tool call, or to answer a question."""
    signs: tuple[Sign, ...] = ()
    """The first that fits counts."""
    keeps_hints: bool = True
    """Whether a hint stays in the history that later turns send to the model."""
    nests_hint: bool = True
    script_variables: Mapping[str, tuple[str, ...]] = {}
    """Values in a hook's environment which say that a script is running the host."""
    script_sources: tuple[str, ...] = ()
    """Values of `source` in the first line of a transcript which say the same."""
    own_fields: tuple[str, ...] = ()
    borrowers_fields: tuple[str, ...] = ()
    """Other programs load this host's hooks. They send one of these, and none of `own_fields`."""

    @property
    def side_events(self) -> list[str]:
        """Those that report on the work, and whose answer nobody needs."""
        events = [self.tool_batch_event, *(sign.event for sign in self.signs)]
        return list(filter(None, dict.fromkeys(events)))

    def event_of(self, fields: Mapping[str, Any]) -> object:
        return fields.get(EVENT_FIELD) or self.prompt_event

    def meaning_of(self, fields: Mapping[str, Any]) -> Meaning:
        for event, values, meaning in self.signs:
            if event == self.event_of(fields) and values.items() <= fields.items():
                return meaning
        return "nothing"

    def is_borrowed(self, fields: Mapping[str, Any]) -> bool:
        names = fields.keys()
        return names.isdisjoint(self.own_fields) and not names.isdisjoint(self.borrowers_fields)

    def output(self, hint: str) -> dict[str, Any]:
        """What the host's prompt hook prints."""
        if not self.nests_hint:
            return {"continue": True, "additional_context": hint} if hint else {"continue": True}
        nested = {"hookEventName": self.prompt_event, "additionalContext": hint}
        return {"hookSpecificOutput": nested} if hint else {}

    def hint_in(self, output: Mapping[str, Any]) -> object:
        if not self.nests_hint:
            return output.get("additional_context")
        return output.get("hookSpecificOutput", {}).get("additionalContext")


CLAUDE_CODE = Host(
    "claude-code",
    "Claude Code",
    turn_field="prompt_id",
    schedule_field="session_crons",
    tool_batch_event="PostToolBatch",
    signs=(
        Sign("Interrupt", {"source": "user", "reason": "permission_denied"}, "refusal"),
        Sign("Interrupt", {"source": "user", "reason": "stop"}, "interrupt"),
        Sign("Interrupt", {"source": "user", "reason": "rewind"}, "interrupt"),
        Sign("PostToolUseFailure", {"is_interrupt": True}, "interrupt"),
        Sign("PostToolUseFailure", {}, "tool_failed"),
        Sign("PostToolUse", {}, "tool_worked"),
    ),
    script_variables={"CLAUDE_CODE_ENTRYPOINT": ("sdk-cli", "sdk-py", "sdk-ts")},
    own_fields=("prompt_id", "permission_mode"),
    # VS Code's own agent stamps each event, and Cursor names itself.
    borrowers_fields=("timestamp", "hookEventName", "cursor_version"),
)

CURSOR = Host(
    "cursor",
    "Cursor",
    session_field="conversation_id",
    turn_field="generation_id",
    prompt_event="beforeSubmitPrompt",
    reply_event="afterAgentResponse",
    reply_field="text",
    signs=(
        Sign("stop", {"status": "aborted"}, "interrupt"),
        Sign("postToolUseFailure", {"is_interrupt": True}, "interrupt"),
        Sign("postToolUseFailure", {"failure_type": "permission_denied"}, "refusal"),
        Sign("postToolUseFailure", {}, "tool_failed"),
        Sign("postToolUse", {}, "tool_worked"),
    ),
    keeps_hints=False,
    nests_hint=False,
)

CODEX = Host(
    "codex",
    "Codex",
    turn_field="turn_id",
    signs=(Sign("Interrupt", {}, "interrupt"),),
    script_sources=("exec",),
)

GEMINI = Host(
    "gemini",
    "Gemini CLI",
    prompt_event="BeforeAgent",
    reply_event="AfterAgent",
    reply_field="prompt_response",
)

HOSTS = {host.name: host for host in (CLAUDE_CODE, CURSOR, CODEX, GEMINI)}

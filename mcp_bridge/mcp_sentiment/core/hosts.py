"""The events that each coding host sends to a hook, and the answer that it expects.

The command hook imports this before every prompt, so it must import next to nothing itself.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

EVENT_FIELD = "hook_event_name"
PROMPT_FIELD = "prompt"
HINT_STANDS_FIELD = "hint_stands"
"""Added by our hook, not by the host: whether our last note in the chat's history is a hint that
has not been withdrawn. It is left out if the hook cannot tell."""
TIMEZONE_FIELD = "timezone"
"""Added by our hook, not by the host: the IANA name of the person's time zone."""

Meaning = Literal["interrupt", "refusal", "tool_failed", "tool_worked", "nothing"]


class EventRule(NamedTuple):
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
    start_event: str = ""
    """Opens a chat. We need it where an MCP request can come before the chat's first prompt."""
    reply_event: str = "Stop"
    reply_field: str = "last_assistant_message"
    schedule_field: str = ""
    """The name of the reply event's field that lists scheduled prompts."""
    tool_batch_event: str = ""
    """Holds what the person typed to refuse a tool call, or to answer a question."""
    rules: tuple[EventRule, ...] = ()
    """The first rule that matches an event gives its meaning."""
    keeps_hints: bool = True
    """Whether a hint stays in the history that later turns send to the model."""
    uses_hook_specific_output: bool = True
    """Whether the host looks for the hint under `hookSpecificOutput`, and not at the top level."""
    one_chat_per_process: bool = False
    has_async_hooks: bool = False
    """Whether the host can run a hook without waiting for it."""
    own_fields: tuple[str, ...] = ()
    foreign_fields: tuple[str, ...] = ()
    """Other programs load this host's hooks. They send one of these, and none of `own_fields`."""

    @property
    def side_events(self) -> list[str]:
        """The events about tools and interrupts. The host need not wait for the service then."""
        events = [self.tool_batch_event, *(rule.event for rule in self.rules)]
        return list(filter(None, dict.fromkeys(events)))

    def event_of(self, fields: Mapping[str, Any]) -> object:
        return fields.get(EVENT_FIELD) or self.prompt_event

    def meaning_of(self, fields: Mapping[str, Any]) -> Meaning:
        for event, values, meaning in self.rules:
            if event == self.event_of(fields) and values.items() <= fields.items():
                return meaning
        return "nothing"

    def is_from_another_program(self, fields: Mapping[str, Any]) -> bool:
        names = fields.keys()
        return names.isdisjoint(self.own_fields) and not names.isdisjoint(self.foreign_fields)

    def output(self, hint: str) -> dict[str, Any]:
        """What the host's prompt hook prints."""
        if not self.uses_hook_specific_output:
            return {"continue": True, "additional_context": hint} if hint else {"continue": True}
        nested = {"hookEventName": self.prompt_event, "additionalContext": hint}
        return {"hookSpecificOutput": nested} if hint else {}

    def hint_in(self, output: Mapping[str, Any]) -> object:
        if not self.uses_hook_specific_output:
            return output.get("additional_context")
        return output.get("hookSpecificOutput", {}).get("additionalContext")


CLAUDE_CODE = Host(
    "claude-code",
    "Claude Code",
    turn_field="prompt_id",
    schedule_field="session_crons",
    tool_batch_event="PostToolBatch",
    rules=(
        EventRule("Interrupt", {"source": "user", "reason": "permission_denied"}, "refusal"),
        EventRule("Interrupt", {"source": "user", "reason": "stop"}, "interrupt"),
        EventRule("Interrupt", {"source": "user", "reason": "rewind"}, "interrupt"),
        EventRule("PostToolUseFailure", {"is_interrupt": True}, "interrupt"),
        EventRule("PostToolUseFailure", {}, "tool_failed"),
        EventRule("PostToolUse", {}, "tool_worked"),
    ),
    one_chat_per_process=True,
    has_async_hooks=True,
    own_fields=("prompt_id", "permission_mode"),
    # VS Code's own agent stamps each event, and Cursor names itself.
    foreign_fields=("timestamp", "hookEventName", "cursor_version"),
)

CURSOR = Host(
    "cursor",
    "Cursor",
    session_field="conversation_id",
    turn_field="generation_id",
    prompt_event="beforeSubmitPrompt",
    reply_event="afterAgentResponse",
    reply_field="text",
    rules=(
        EventRule("stop", {"status": "aborted"}, "interrupt"),
        EventRule("postToolUseFailure", {"is_interrupt": True}, "interrupt"),
        # Cursor does not say who denied the call. A rule or another hook may have.
        EventRule("postToolUseFailure", {"failure_type": "permission_denied"}, "nothing"),
        EventRule("postToolUseFailure", {}, "tool_failed"),
        EventRule("postToolUse", {}, "tool_worked"),
    ),
    keeps_hints=False,
    uses_hook_specific_output=False,
)

CODEX = Host(
    "codex",
    "Codex",
    turn_field="turn_id",
    rules=(EventRule("Interrupt", {}, "interrupt"),),
)

GEMINI = Host(
    "gemini",
    "Gemini CLI",
    prompt_event="BeforeAgent",
    start_event="SessionStart",
    reply_event="AfterAgent",
    reply_field="prompt_response",
    one_chat_per_process=True,
)

HOSTS = {host.name: host for host in (CLAUDE_CODE, CURSOR, CODEX, GEMINI)}

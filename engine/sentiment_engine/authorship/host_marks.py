"""How hosts show who wrote a turn: in a hook's input, a transcript, or the way they were started.

The hook imports this before every prompt, so it must stay quick to import.
"""

from collections.abc import Mapping, Set
from typing import Any

ATTACHED_FILES_MARKER = "\n--- Content from referenced files ---"
"""Gemini CLI appends the files that a prompt mentions, after this line."""

# Any of these that is set marks a machine's turn.
_FLAGS = frozenset({
    "agent_id", "isApiErrorMessage", "isAutopilotContinuation", "isCompactSummary", "isMeta",
    "isSidechain", "isVisibleInTranscriptOnly", "planContent",
})  # fmt: skip
# These name the author outright, as a word or as the `kind` of an object.
_PERSON_IS = {"origin": "human", "turnOrigin": "human", "provenance": "external_user"}
# These name only how the turn arrived. A person can type into a program that is built on an SDK,
# so a field that names the author overrules them.
_SDK_ENTRYPOINTS = ("sdk-cli", "sdk-py", "sdk-ts")
_MACHINE_IS = {
    "entrypoint": _SDK_ENTRYPOINTS,
    "source": ("sdk", "system", "loop_wakeup", "schedule_wakeup", "poll_event"),
    "promptSource": ("sdk", "system"),
}
_ALL = frozenset({*_FLAGS, *_PERSON_IS, *_MACHINE_IS})
_SCRIPTED_SESSION_KEYS = (":subagent:", ":cron:", ":heartbeat")
_ONE_SHOT_FLAGS = ("-p", "--print", "--prompt")


def marked_as_machine(fields: Mapping[str, Any]) -> bool:
    """Whether the host says that a script, a schedule, an agent or itself wrote this turn."""
    given = [name for name in _ALL.intersection(fields) if fields[name]]
    if not given:
        return False
    if not _FLAGS.isdisjoint(given):
        return True
    authors = [(name, _kind(fields[name])) for name in given if name in _PERSON_IS]
    if verdicts := [kind != _PERSON_IS[name] for name, kind in authors if kind]:
        return any(verdicts)
    return any(fields[name] in _MACHINE_IS.get(name, ()) for name in given)


def is_scripted(session: Mapping[str, Any]) -> bool:
    """Whether the fields that describe a session say that a script or an agent started it."""
    source = session.get("source")
    return (
        session.get("entrypoint") in _SDK_ENTRYPOINTS  # Claude Code
        or source in ("exec", "mcp")  # Codex
        or (isinstance(source, dict) and "subagent" in source)
        or session.get("kind") == "subagent"  # Gemini CLI
        or any(mark in str(session.get("sessionKey")) for mark in _SCRIPTED_SESSION_KEYS)
    )


def has_script_flags(flags: Set[str]) -> bool:
    """Whether Claude Code or Gemini CLI was told to answer one prompt and exit.

    Apps that people type into, such as the extension for VS Code, stream their input instead.
    """
    return not flags.isdisjoint(_ONE_SHOT_FLAGS) and "--input-format" not in flags


def is_run_by_openclaw(environment: Mapping[str, str]) -> bool:
    """OpenClaw marks all that it starts. Its plugin knows who speaks, and who has opted out."""
    return bool(environment.get("OPENCLAW_CLI"))


def _kind(value: object) -> object:
    return value.get("kind") if isinstance(value, dict) else value

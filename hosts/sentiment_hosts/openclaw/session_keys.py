"""OpenClaw's session keys, and the ids that the plugin gives each person's window in one."""

import re

from sentiment_engine import DEFAULT_SESSION
from sentiment_hosts.openclaw import home
from sentiment_hosts.setup.edits import Document, lookup

_SEPARATOR = "|"
"""The plugin names a window `<session key>|<sender>`, but the owner's main chat `main`."""


def main_session(config: Document) -> str:
    """The key of the owner's main chat: the plugin's `mainSession`, or OpenClaw's own."""
    chosen = lookup(config, *home.PLUGIN, "config", "mainSession")
    if isinstance(chosen, str) and agent_of(chosen) in home.agents(config):
        return chosen
    if lookup(config, "session", "scope") == "global":
        return "global"
    return f"agent:{home.first_agent(config)}:main"


def window_id(key: str) -> str:
    is_main = agent_of(key) and key == main_session(home.read_config())
    return DEFAULT_SESSION if is_main else key


def session_key(window: str) -> str:
    if window == DEFAULT_SESSION:
        return main_session(home.read_config())
    return window.partition(_SEPARATOR)[0]


def is_guests(window: str) -> bool:
    return window.partition(_SEPARATOR)[2] not in ("", "owner")


def agent_of(key: str) -> str | None:
    return key.split(":")[1] if key.startswith("agent:") else None


def is_group(key: str) -> bool:
    return re.search(":(group|channel):", key) is not None


def has_one_sender(key: str) -> bool:
    return ":direct:" in key

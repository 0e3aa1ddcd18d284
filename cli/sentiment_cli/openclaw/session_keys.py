"""How OpenClaw names sessions, and the plugin their windows."""

import re

from sentiment_engine import DEFAULT_SESSION

MAIN_SESSION_KEY = "agent:main:main"
SENDER_MARK = "|"
"""The plugin names a window `<session key>|<sender>`, but the owner's main chat `main`."""


def window_id(session_key: str) -> str:
    return DEFAULT_SESSION if session_key == MAIN_SESSION_KEY else session_key


def session_key(window: str) -> str:
    return MAIN_SESSION_KEY if window == DEFAULT_SESSION else window.partition(SENDER_MARK)[0]


def is_group(key: str) -> bool:
    return re.search(":(group|channel):", key) is not None

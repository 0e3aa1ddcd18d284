"""Where each host keeps this account's transcripts."""

import os
from pathlib import Path

from sentiment_history.transcripts.openclaw_store import STORE_NAME
from sentiment_history.transcripts.sources import sift_names

_PATTERNS = {
    "claude-code": ("projects/*/*.jsonl",),
    "codex": ("sessions/**/rollout-*.jsonl*", "archived_sessions/**/rollout-*.jsonl*"),
    "cursor": ("projects/*/agent-transcripts/**/*.jsonl", "projects/*/agent-transcripts/**/*.txt"),
    "gemini": ("tmp/*/chats/session-*.json*",),
    "copilot": ("session-state/*/events.jsonl", "session-state/*.jsonl"),
    "openclaw": ("agents/*/sessions/**/*.jsonl*", f"agents/*/agent/{STORE_NAME}"),
}


def find_transcripts() -> dict[str, list[Path]]:
    """The files of every host, in order of name."""
    homes = {
        "claude-code": _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude"),
        "codex": _folder("CODEX_HOME", Path.home() / ".codex"),
        "cursor": Path.home() / ".cursor",
        "gemini": _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini",
        "copilot": _folder("COPILOT_HOME", Path.home() / ".copilot"),
        "openclaw": openclaw_state_dir(),
    }
    return {host: _files(homes[host], patterns) for host, patterns in _PATTERNS.items()}


def openclaw_state_dir() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE") or "default"
    name = ".openclaw" if profile == "default" else f".openclaw-{profile}"
    return _folder("OPENCLAW_STATE_DIR", _folder("OPENCLAW_HOME", Path.home()) / name)


def _folder(variable: str, usual: Path) -> Path:
    return Path(os.environ.get(variable) or usual).expanduser()


def _files(home: Path, patterns: tuple[str, ...]) -> list[Path]:
    found = (path for pattern in patterns for path in home.glob(pattern) if path.is_file())
    names = sift_names(path.relative_to(home) for path in found)
    return [home / name for name, is_wanted in names if is_wanted]

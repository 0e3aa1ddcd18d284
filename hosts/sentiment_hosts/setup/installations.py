"""Where each coding host keeps its settings, and how it spells them."""

from collections.abc import Mapping
from typing import NamedTuple


class Installation(NamedTuple):
    files: tuple[str, str]
    """Those for hooks and for MCP servers, from the home folder."""
    next_step: str
    folder_variable: str = ""
    moved_files: tuple[str, str] = ("", "")
    """The same files, from the folder that `folder_variable` names."""
    groups_hooks: bool = True
    """Whether each hook stands in a group, as `{"hooks": [...]}`."""
    hook_fields: Mapping[str, str] = {"type": "command"}
    hooks_version: int | None = None
    timeout_units_per_second: int = 1
    servers_key: str = "mcpServers"
    server_fields: Mapping[str, object] = {}
    off_switch: tuple[str, bool] | None = None
    """The setting, and its value, with which the host runs no hook."""


INSTALLATIONS = {
    "claude-code": Installation(
        files=(".claude/settings.json", ".claude.json"),
        next_step="Restart Claude Code. /mcp then lists `sentiment`.",
        folder_variable="CLAUDE_CONFIG_DIR",
        moved_files=("settings.json", ".claude.json"),
        off_switch=("disableAllHooks", True),
    ),
    "cursor": Installation(
        files=(".cursor/hooks.json", ".cursor/mcp.json"),
        next_step="Restart Cursor.",
        groups_hooks=False,
        hook_fields={},
        hooks_version=1,
    ),
    "codex": Installation(
        files=(".codex/hooks.json", ".codex/config.toml"),
        next_step="Codex runs a hook only once you trust it. Start `codex`, and trust ours.",
        folder_variable="CODEX_HOME",
        moved_files=("hooks.json", "config.toml"),
        servers_key="mcp_servers",
        # Its own ten seconds are too few on a busy machine, and it does not try again.
        server_fields={"startup_timeout_sec": 60},
        off_switch=("features.hooks", False),
    ),
    "gemini": Installation(
        files=(".gemini/settings.json", ".gemini/settings.json"),
        next_step="Restart Gemini CLI. /mcp then lists `sentiment`.",
        folder_variable="GEMINI_CLI_HOME",
        moved_files=(".gemini/settings.json", ".gemini/settings.json"),
        hook_fields={"type": "command", "name": "sentiment"},
        timeout_units_per_second=1000,
        off_switch=("hooksConfig.enabled", False),
    ),
}

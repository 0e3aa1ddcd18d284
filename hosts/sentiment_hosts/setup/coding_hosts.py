"""Where each coding host keeps its settings, and the plan that connects it."""

import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from mcp_sentiment.core.hosts import Host
from sentiment_hosts.setup import digest_command
from sentiment_hosts.setup.edits import Edit
from sentiment_hosts.setup.plan import MCP_MODULE, Plan, receipt_path, stdio_server
from sentiment_hosts.setup.system import python_command
from sentiment_streams.settings import Settings

_HOOK_MODULE = "sentiment_cli.hook"
# The hook gives up by itself well before this.
_HOST_TIMEOUT_SECONDS = 3


class Layout(NamedTuple):
    """A host's settings files, and how it spells a hook and an MCP server in them."""

    files: tuple[str, str]
    """Those for hooks and for MCP servers, from the home folder."""
    command_files: Callable[[], dict[str, str]]
    """The digest command's files and their text, from the folder of the file for hooks."""
    next_step: str
    folder_variable: str = ""
    moved_files: tuple[str, str] = ("", "")
    """The same as `files`, from the folder that `folder_variable` names."""
    groups_hooks: bool = True
    """Whether each hook stands in a group, as `{"hooks": [...]}`."""
    hook_fields: Mapping[str, str] = {"type": "command"}
    hooks_version: int | None = None
    timeout_units_per_second: int = 1
    servers_key: str = "mcpServers"
    server_fields: Mapping[str, object] = {}
    command_prefix: str = "/"
    off_switch: tuple[str, bool] | None = None
    """The setting, and its value, with which the host runs no hook."""


LAYOUTS = {
    "claude-code": Layout(
        files=(".claude/settings.json", ".claude.json"),
        command_files=digest_command.claude_code_files,
        next_step="Restart Claude Code. /mcp then lists `sentiment`.",
        folder_variable="CLAUDE_CONFIG_DIR",
        moved_files=("settings.json", ".claude.json"),
        off_switch=("disableAllHooks", True),
    ),
    "cursor": Layout(
        files=(".cursor/hooks.json", ".cursor/mcp.json"),
        command_files=digest_command.cursor_files,
        next_step="Restart Cursor.",
        groups_hooks=False,
        hook_fields={},
        hooks_version=1,
    ),
    "codex": Layout(
        files=(".codex/hooks.json", ".codex/config.toml"),
        command_files=digest_command.codex_files,
        next_step="Codex runs a hook only once you trust it. Start `codex`, and trust ours.",
        folder_variable="CODEX_HOME",
        moved_files=("hooks.json", "config.toml"),
        servers_key="mcp_servers",
        # Its own ten seconds are too few on a busy machine, and it does not try again.
        server_fields={"startup_timeout_sec": 60},
        command_prefix="$",
        off_switch=("features.hooks", False),
    ),
    "gemini": Layout(
        files=(".gemini/settings.json", ".gemini/settings.json"),
        command_files=digest_command.gemini_files,
        next_step="Restart Gemini CLI. /mcp then lists `sentiment`.",
        folder_variable="GEMINI_CLI_HOME",
        moved_files=(".gemini/settings.json", ".gemini/settings.json"),
        hook_fields={"type": "command", "name": "sentiment"},
        timeout_units_per_second=1000,
        off_switch=("hooksConfig.enabled", False),
    ),
}


def host_plan(host: Host, settings: Settings) -> Plan:
    """A hook for each event, an MCP entry, and the digest command."""
    layout, receipt = LAYOUTS[host.name], receipt_path(settings, host.name)
    hooks_file, servers_file = _files(layout)
    documents = defaultdict[Path, list[Edit]](list)
    if layout.hooks_version:
        documents[hooks_file].append(Edit(("version",), layout.hooks_version, required=True))
    events = (host.start_event, host.prompt_event, host.reply_event, *host.side_events)
    for event in filter(None, events):
        hook = _hook(layout, receipt, is_async=host.has_async_hooks and event in host.side_events)
        documents[hooks_file].append(Edit(("hooks", event), hook, append=True, marker=_HOOK_MODULE))
    # Not HTTP, even for a remote service: only a child of the host can tell which chat is calling.
    server = {**stdio_server(settings, host.name), **layout.server_fields}
    entry = Edit((layout.servers_key, "sentiment"), server, marker=MCP_MODULE)
    documents[servers_file].append(entry)
    command = layout.command_prefix + digest_command.NAME
    return Plan(
        files={hooks_file.parent / name: text for name, text in layout.command_files().items()},
        documents=dict(documents),
        notes=[layout.next_step, f"Type {command} there to get rules from your past chats."],
    )


def _files(layout: Layout) -> list[Path]:
    if folder := os.environ.get(layout.folder_variable):
        return [Path(folder).expanduser().absolute() / name for name in layout.moved_files]
    return [Path.home() / name for name in layout.files]


def _hook(layout: Layout, receipt: Path, is_async: bool) -> dict[str, object]:
    """Not an HTTP hook, which would send a tool's output, and needs the token in a dotfile."""
    hook: dict[str, object] = {
        **layout.hook_fields,
        "command": shlex.join(python_command(_HOOK_MODULE, str(receipt))),
        "timeout": _HOST_TIMEOUT_SECONDS * layout.timeout_units_per_second,
    }
    if is_async:
        hook["async"] = True
    return {"hooks": [hook]} if layout.groups_hooks else hook

"""The plans for Claude Code and Cursor: a prompt hook, a reply hook and an MCP entry."""

import os
import shlex
from pathlib import Path

from sentiment_cli.setup.edits import Edit
from sentiment_cli.setup.plan import Connection, Plan, receipt_path
from sentiment_cli.setup.system import python_command
from sentiment_streams.settings import Settings

HOOK_MODULE = "sentiment_cli.hook"
# The hook gives up by itself well before this.
_HOST_TIMEOUT_SECONDS = 5


def claude_code_plan(connection: Connection, settings: Settings) -> Plan:
    named = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = Path(named).expanduser().absolute() if named else Path.home() / ".claude"
    # Not an HTTP hook, which needs the token in a file that people publish with their dotfiles.
    hook = {"hooks": [{"type": "command", **_hook(settings, "claude-code")}]}
    return Plan(
        documents={
            folder / "settings.json": _hook_edits(hook, "UserPromptSubmit", "Stop"),
            (folder if named else Path.home()) / ".claude.json": [_server(connection, type="http")],
        },
        notes=["Restart Claude Code. /mcp then lists `sentiment`."],
        secrets=[connection.token],
    )


def cursor_plan(connection: Connection, settings: Settings) -> Plan:
    folder = Path.home() / ".cursor"
    hooks = _hook_edits(_hook(settings, "cursor"), "beforeSubmitPrompt", "afterAgentResponse")
    return Plan(
        documents={
            folder / "hooks.json": [Edit(("version",), 1, required=True), *hooks],
            folder / "mcp.json": [_server(connection)],
        },
        notes=["Restart Cursor."],
        secrets=[connection.token],
    )


def _hook(settings: Settings, name: str) -> dict[str, object]:
    command = shlex.join(python_command(HOOK_MODULE, str(receipt_path(settings, name))))
    return {"command": command, "timeout": _HOST_TIMEOUT_SECONDS}


def _hook_edits(hook: object, *events: str) -> list[Edit]:
    return [Edit(("hooks", event), hook, append=True, marker=HOOK_MODULE) for event in events]


def _server(connection: Connection, **fields: str) -> Edit:
    headers = {**connection.authorization, "X-Sentiment-Client": connection.client}
    entry = {**fields, "url": f"{connection.url}/mcp", "headers": headers}
    return Edit(("mcpServers", "sentiment"), entry)

"""The plan for a coding host: a hook for each event, and an MCP entry."""

import os
import shlex
from collections import defaultdict
from pathlib import Path

from mcp_sentiment.hooks.hosts import Host
from sentiment_hosts.setup.edits import Edit
from sentiment_hosts.setup.installations import INSTALLATIONS, Installation
from sentiment_hosts.setup.plan import Plan, receipt_path, stdio_server
from sentiment_hosts.setup.system import python_command
from sentiment_streams.settings import Settings

_HOOK_MODULE = "sentiment_cli.hook"
# The hook gives up by itself well before this.
_HOST_TIMEOUT_SECONDS = 3


def host_plan(host: Host, settings: Settings) -> Plan:
    layout, receipt = INSTALLATIONS[host.name], receipt_path(settings, host.name)
    hooks_file, servers_file = _files(layout)
    documents = defaultdict[Path, list[Edit]](list)
    if layout.hooks_version:
        documents[hooks_file].append(Edit(("version",), layout.hooks_version, required=True))
    for event in filter(
        None, (host.start_event, host.prompt_event, host.reply_event, *host.side_events)
    ):
        hook = _hook(layout, receipt, is_async=host.has_async_hooks and event in host.side_events)
        documents[hooks_file].append(Edit(("hooks", event), hook, append=True, marker=_HOOK_MODULE))
    # Not HTTP, even for a remote service: only a child of the host can tell which chat is calling.
    server = {**stdio_server(settings, host.name), **layout.server_fields}
    documents[servers_file].append(Edit((layout.servers_key, "sentiment"), server))
    return Plan(documents=dict(documents), notes=[layout.next_step])


def _files(layout: Installation) -> list[Path]:
    if folder := os.environ.get(layout.folder_variable):
        return [Path(folder).expanduser().absolute() / name for name in layout.moved_files]
    return [Path.home() / name for name in layout.files]


def _hook(layout: Installation, receipt: Path, is_async: bool) -> dict[str, object]:
    """Not an HTTP hook, which would send a tool's output, and needs the token in a dotfile."""
    hook: dict[str, object] = {
        **layout.hook_fields,
        "command": shlex.join(python_command(_HOOK_MODULE, str(receipt))),
        "timeout": _HOST_TIMEOUT_SECONDS * layout.timeout_units_per_second,
    }
    if is_async:
        hook["async"] = True
    return {"hooks": [hook]} if layout.groups_hooks else hook

"""Where OpenClaw keeps its files, and what its configuration says."""

import json
import os
from pathlib import Path
from typing import Any

import json5

from sentiment_history.transcripts.discovery import openclaw_state_dir
from sentiment_hosts.setup.edits import Document, lookup
from sentiment_hosts.setup.system import SetupError, read_file, run

PLUGIN = ("plugins", "entries", "sentiment")
"""Where the plugin's entry is in the configuration."""

_DEFAULT_GATEWAY_PORT = 18789
_MAX_INCLUDE_DEPTH = 10


def config_path() -> Path:
    return _path_in("OPENCLAW_CONFIG_PATH") or openclaw_state_dir() / "openclaw.json"


def read_config(path: Path | None = None) -> Document:
    """The configuration as its author wrote it, with included files in place."""
    path = path or config_path()
    config = _load(path, depth=0)
    if not isinstance(config, dict):
        raise SetupError(f"{path} should hold an object.")
    return config


def patch_config(path: Path, patch: Document) -> None:
    """Have OpenClaw write a change. It checks it first, so the gateway is sure to start."""
    command = ["openclaw", "config", "patch", "--stdin"]
    try:
        run(command, json.dumps(patch), OPENCLAW_CONFIG_PATH=str(path))
    except SetupError as error:
        if "size-drop" not in error.message:
            raise
        raise SetupError(
            f"OpenClaw refuses a change that halves the size of {path}. Take the entries listed "
            "above out of it by hand, then run this again to finish."
        ) from None


def agents(config: Document) -> dict[str, Any]:
    """Each agent's settings, by its id. Older configurations keep them in a list."""
    listed = lookup(config, "agents", "list") or []
    entries = lookup(config, "agents", "entries") or {lookup(each, "id"): each for each in listed}
    return {str(name).lower(): entry for name, entry in entries.items()} or {"main": {}}


def first_agent(config: Document) -> str:
    """The agent that OpenClaw turns to when none is named. Onboarding asks what to call it."""
    roster = agents(config)
    candidates = [
        str(lookup(config, "agents", "defaults", "systemAgent", "agentId")).lower(),
        *(name for name, entry in roster.items() if lookup(entry, "default")),
        "main",
        *roster,
    ]
    return next(name for name in candidates if name in roster)


def workspace(config: Document, agent: str | None = None) -> Path:
    """The workspace of an agent, by default the first."""
    roster = agents(config)
    agent = agent if agent in roster else first_agent(config)
    if own := _folder(lookup(roster, agent, "workspace")):
        return own
    common = _folder(lookup(config, "agents", "defaults", "workspace"))
    if len(roster) == 1 or lookup(roster, agent, "default"):
        return common or _path_in("OPENCLAW_WORKSPACE_DIR") or openclaw_state_dir() / "workspace"
    return common / agent if common else openclaw_state_dir() / f"workspace-{agent}"


def gateway_url(config: Document) -> str:
    port = os.environ.get("OPENCLAW_GATEWAY_PORT") or lookup(config, "gateway", "port")
    return f"http://127.0.0.1:{port or _DEFAULT_GATEWAY_PORT}"


def _folder(setting: object) -> Path | None:
    return Path(os.path.expandvars(setting)).expanduser() if isinstance(setting, str) else None


def _path_in(variable: str) -> Path | None:
    value = os.environ.get(variable, "").strip()
    return Path(value).expanduser().absolute() if value else None


def _load(path: Path, depth: int) -> Any:
    if depth > _MAX_INCLUDE_DEPTH:
        raise SetupError(f"{path} includes itself, directly or through other files.")
    try:
        return _with_includes(json5.loads(read_file(path) or "{}"), path, depth)
    except ValueError as error:
        raise SetupError(f"{path} is not valid JSON5: {error}") from None


def _with_includes(value: Any, path: Path, depth: int) -> Any:
    if not isinstance(value, dict):
        return value
    names = value.pop("$include", [])
    merged: Any = {}
    for name in names if isinstance(names, list) else [names]:
        merged = _merge(merged, _load(path.parent / str(name), depth + 1))
    own = {key: _with_includes(inner, path, depth) for key, inner in value.items()}
    return _merge(merged, own) if own else merged


def _merge(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: _merge(base.get(key), value) for key, value in over.items()}
    return base + over if isinstance(base, list) and isinstance(over, list) else over

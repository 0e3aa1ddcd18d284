"""What a set-up wants, and the receipt that it leaves so that it can be checked and undone."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from mcp_sentiment.core.hosts import HOSTS
from mcp_sentiment.core.version import VERSION
from sentiment_hosts.receipt_format import parse_receipt
from sentiment_hosts.setup.edits import Edit
from sentiment_hosts.setup.system import SetupError, python_command, read_file
from sentiment_streams.settings import Settings

NAMES = ("openclaw", *HOSTS, "service")
MCP_MODULE = "sentiment_cli.mcp_entry"


@dataclass(frozen=True)
class Connection:
    """How one client reaches the service."""

    url: str
    token: str
    client: str
    """Sent as `X-Sentiment-Client`, by the client's hook and by its MCP entry."""
    socket: Path | None = None
    """Where the service may also listen. With None, `url` is trusted and need not prove itself."""


@dataclass
class Plan:
    """Carried out in the order of these fields."""

    first_commands: list[list[str]] = field(default_factory=list)
    """These may fail, as may `undo_commands`, without stopping the rest."""
    files: dict[Path, str] = field(default_factory=dict)
    """Files that are wholly ours."""
    passages: dict[Path, str] = field(default_factory=dict)
    """Text to keep between markers in a Markdown file of the user's."""
    commands: list[list[str]] = field(default_factory=list)
    busy_exit_codes: list[int] = field(default_factory=list)
    """A command that exits with one of these is tried again, for a while."""
    documents: dict[Path, list[Edit]] = field(default_factory=dict)
    """Edits to JSON and TOML files of the user's."""
    openclaw: dict[Path, list[Edit]] = field(default_factory=dict)
    """Edits to OpenClaw's configuration, which OpenClaw itself checks and writes."""
    notes: list[str] = field(default_factory=list)

    check_commands: list[list[str]] = field(default_factory=list)
    """These succeed for as long as all is well."""
    undo_commands: list[list[str]] = field(default_factory=list)
    undo_folders: list[Path] = field(default_factory=list)
    """Folders that `commands` fill."""
    secrets: list[str] = field(default_factory=list)
    """Never shown, and written only to owner-only files."""

    def masked(self, json_text: str) -> str:
        """A secret always ends a JSON string, and is escaped there like any other text."""
        for secret in self.secrets:
            json_text = json_text.replace(json.dumps(secret).removeprefix('"'), '***"')
        return json_text

    def has_secret(self, value: object) -> bool:
        text = json.dumps(value, default=str)
        return self.masked(text) != text


@dataclass
class Receipt:
    name: str
    command: str = ""
    """The command that made it, which also repairs it."""
    release: str = VERSION
    python: Path = Path(sys.executable)
    connection: Connection | None = None
    hears_scripts: bool = False
    """Whether the hook passes on the prompts that its host marks as a script's."""
    variables: dict[str, str] = field(default_factory=dict)
    """The service's environment, which a later set-up keeps."""
    plan: Plan = field(default_factory=Plan)
    displaced_files: dict[Path, str] = field(default_factory=dict)
    created: list[Path] = field(default_factory=list)
    """Files and folders that were not there before."""
    version: Literal[1, 2] = 2


_RECEIPT = TypeAdapter(Receipt)


def records_folder(settings: Settings) -> Path:
    return settings.data_dir.absolute() / "clients"


def receipt_path(settings: Settings, name: str) -> Path:
    return records_folder(settings) / f"{name}.json"


def stdio_server(settings: Settings, name: str) -> dict[str, object]:
    """An MCP entry that holds no token. It reads the connection from the receipt."""
    command, *args = python_command(MCP_MODULE, str(receipt_path(settings, name)))
    return {"command": command, "args": args}


def read_receipt(path: Path) -> Receipt | None:
    text = read_file(path)
    try:
        return None if text is None else _RECEIPT.validate_python(parse_receipt(text, str(path)))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise SetupError(
            f"{path} is damaged, or from a newer version. Delete it, then run set-up again."
        ) from None


def receipt_text(receipt: Receipt) -> str:
    return _RECEIPT.dump_json(receipt, indent=2).decode() + "\n"

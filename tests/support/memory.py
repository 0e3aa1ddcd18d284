"""The real mcp-memory-service, on an empty database, with no model and no outside traffic."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest

from tests.support.processes import PATIENCE_SECONDS, Program, free_port

PROGRAM = Path(__file__).parents[2] / ".tools/memory-service/bin/memory"
KEY = "the-memory-services-key"


@dataclass
class MemoryService:
    url: str
    headers: dict[str, str]
    http: httpx2.Client


@contextmanager
def start_memory_service(folder):
    if not PROGRAM.exists():
        pytest.skip("Run scripts/install/memory-service")
    port = free_port()
    url, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {KEY}"}
    env = {
        "HOME": str(folder),
        "MCP_MEMORY_BASE_DIR": str(folder),
        "MCP_API_KEY": KEY,
        "MCP_MDNS_ENABLED": "false",
        "MCP_BACKUP_ENABLED": "false",
        "MCP_QUALITY_SYSTEM_ENABLED": "false",
        "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
        "HF_HUB_OFFLINE": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }
    command = [PROGRAM, "server", "--http", "--http-host", "127.0.0.1", "--http-port", port]
    options = {"base_url": url, "headers": headers, "timeout": PATIENCE_SECONDS, "trust_env": False}
    with Program(*command, env=env, cwd=folder) as program, httpx2.Client(**options) as http:
        program.wait_for_url(f"{url}/api/health")
        yield MemoryService(url, headers, http)

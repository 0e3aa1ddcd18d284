"""What the service prints when it is ready."""

import shlex
from pathlib import Path

from sentiment_streams.settings import Settings


def how_to_connect(settings: Settings, config_file: Path | None) -> str:
    """Say how to reach the service, without the token itself."""
    url = settings.model_copy(update={"url": None}).service_url
    runtime = f"Kafka at {settings.kafka}" if settings.kafka else "embedded"
    print_token = shlex.join(
        ["sentiment", "token", *(["--config", str(config_file)] if config_file else [])]
    )
    return f"""\
Serving on {url} ({runtime}). MCP is at {url}/mcp.
Requests need the token that `{print_token}` prints:

  curl -H "Authorization: Bearer $({print_token})" {url}/v1/messages \\
    -d '{{"role": "user", "content": "still broken, third time now"}}'
"""

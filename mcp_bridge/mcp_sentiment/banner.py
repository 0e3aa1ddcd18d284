"""What the service prints when it is ready."""

from sentiment_streams.settings import Settings


def how_to_connect(settings: Settings) -> str:
    """Say how to reach the service, without the token itself."""
    url = settings.model_copy(update={"url": None}).service_url
    runtime = f"Kafka at {settings.kafka}" if settings.kafka else "embedded"
    return f"""\
Serving on {url} ({runtime}). MCP is at {url}/mcp.
Requests need the token that `sentiment token` prints:

  curl -H "Authorization: Bearer $(sentiment token)" {url}/v1/messages \\
    -d '{{"role": "user", "content": "still broken, third time now"}}'
"""

"""What the HTTP routes, the hooks and the MCP server share."""

"""The bridge: sessions served over HTTP, MCP and the hooks of coding assistants."""

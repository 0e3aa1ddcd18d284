"""The bridge: MCP and HTTP in front of a runtime."""

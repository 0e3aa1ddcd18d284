"""Wordings that the command hook must recognise, in a module that it can import quickly."""

UNKNOWN_CHAT = "Sentiment Archaeology cannot tell which chat is calling."
"""Opens the refusal of an MCP call. The hook looks for it in a tool's result."""

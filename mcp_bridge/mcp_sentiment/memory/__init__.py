"""Emotion fields for memories, and the client of mcp-memory-service."""

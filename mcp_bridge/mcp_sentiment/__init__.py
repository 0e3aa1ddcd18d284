"""The bridge: sessions served over HTTP, MCP and the hooks of coding assistants."""

from importlib.metadata import version

VERSION = version("sentiment-archaeology")

"""The Model Context Protocol side of the bridge."""

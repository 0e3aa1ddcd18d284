"""Connects an assistant to the service: set-up, the hook, OpenClaw's plugin and checks."""

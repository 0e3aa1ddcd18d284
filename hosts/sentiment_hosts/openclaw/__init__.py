"""Everything for OpenClaw: its plugin and hook, their set-up, and the gateway's history."""

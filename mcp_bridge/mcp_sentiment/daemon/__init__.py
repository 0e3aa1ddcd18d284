"""Starts, runs and stops the bridge as a server process."""

"""The one interface through which the bridge sees sessions, and its form that needs no broker."""

from sentiment_streams.runtime.interface import Health, Runtime

__all__ = ["Health", "Runtime"]

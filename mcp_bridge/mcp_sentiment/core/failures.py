"""Logging for faults of our own."""

import logging
import traceback

_logger = logging.getLogger("mcp_sentiment")


def report_failure(task: str, error: Exception) -> str:
    """Log where `error` arose, but not its text, which may quote a person. Returns what to show."""
    summary = f"{task} failed with {type(error).__name__}"
    _logger.error("%s\n%s", summary, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return f"{summary}. The service's log says where."

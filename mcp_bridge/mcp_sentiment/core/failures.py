"""Maps errors to HTTP statuses, and logs unexpected ones without their text."""

import logging
import traceback

from sentiment_streams.errors import NotCountedYet, Refused, TooLarge, Unavailable
from sentiment_streams.limits import MAX_REQUEST_BYTES

REQUEST_TOO_LARGE = f"The request is over the limit of {MAX_REQUEST_BYTES:,} bytes."

_logger = logging.getLogger("mcp_sentiment")


def status_of(error: Refused | Unavailable) -> int:
    if isinstance(error, Refused):
        return 413 if isinstance(error, TooLarge) else 400
    return 504 if isinstance(error, NotCountedYet) else 503


def report_failure(task: str, error: Exception) -> str:
    """Log the traceback without the error's text, which may quote a person. Return a message."""
    summary = f"{task} failed with {type(error).__name__}"
    _logger.error("%s\n%s", summary, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return f"{summary}. The service's log says where."

"""Our errors as the protocol's."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp import MCPError, types

from sentiment_streams.errors import Refused, Unavailable


@contextmanager
def protocol_errors() -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise MCPError(types.INVALID_PARAMS, str(error)) from None
    except Unavailable as error:
        raise MCPError(types.INTERNAL_ERROR, str(error)) from None

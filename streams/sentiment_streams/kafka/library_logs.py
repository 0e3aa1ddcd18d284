"""Lets the warnings of Faust and aiokafka into the log, without floods or people's words."""

import logging
import time
from typing import Any

from aiokafka.errors import KafkaError

_log = logging.getLogger("sentiment_streams.kafka")

FAUST_LOG = logging.getLogger("faust")
"""For our subclasses of Faust's services, which would otherwise log under our name."""

_LIBRARIES = ("aiokafka", "faust", "mode")
_QUIET_SECONDS = 300
_KIND_CHARACTERS = 30
_MOST_CHARACTERS = 300


class _Digest(logging.Handler):
    """They repeat a failure many times a second, and an error's text can quote a record."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._quiet_until: dict[tuple[str, str], float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        now = time.monotonic()
        kind = record.name, str(record.msg)[:_KIND_CHARACTERS]
        if now < self._quiet_until.get(kind, 0):
            return
        self._quiet_until = {k: until for k, until in self._quiet_until.items() if until > now}
        self._quiet_until[kind] = now + _QUIET_SECONDS
        arguments = record.args if isinstance(record.args, tuple) else ()
        wordless = {"msg": _wordless(record.msg), "args": tuple(map(_wordless, arguments))}
        text = " ".join(logging.makeLogRecord(wordless).getMessage().split())
        _log.warning("%s: %s", record.name, text[:_MOST_CHARACTERS])


def pass_on_library_warnings() -> None:
    handler = _Digest()
    for name in _LIBRARIES:
        logger = logging.getLogger(name)
        logger.setLevel(logging.WARNING)
        logger.propagate, logger.handlers = False, [handler]


def _wordless(value: Any) -> Any:
    """Names, numbers and Kafka's own errors stay. Anything else is given by its type."""
    if isinstance(value, str | int | float | KafkaError | OSError | None):
        return value
    if isinstance(value, set | frozenset | list | tuple):
        return [_wordless(item) for item in value]
    return (value if isinstance(value, type) else type(value)).__name__

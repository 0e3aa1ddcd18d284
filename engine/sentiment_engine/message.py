"""A chat message, and the spellings of roles and times that people and programs use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

USER = "user"
ASSISTANT = "assistant"
MACHINE = "system"
DEFAULT_SESSION = "main"

_ROLES = {
    **dict.fromkeys((USER, "human"), USER),
    **dict.fromkeys((ASSISTANT, "ai", "bot", "model"), ASSISTANT),
    **dict.fromkeys((MACHINE, "developer", "tool", "toolresult", "function"), MACHINE),
}
# As milliseconds this is 1973, and as seconds the year 5138, so the two units cannot be confused.
FIRST_MILLISECOND = 100_000_000_000
_LAST_MILLISECOND = 253_402_000_000_000


class _EarlyMillis(int):
    """Milliseconds before 1973, marked so that they are never taken for seconds again."""


@dataclass(frozen=True)
class Message:
    """One turn. Only the `user` role is scored; the others give context."""

    role: str
    content: str
    timestamp: int | None = None
    """Unix milliseconds. Seconds and ISO 8601 are converted."""
    id: str | None = None
    timezone: str | None = None
    """The person's IANA time zone, such as `Europe/Lisbon`."""
    session_id: str = DEFAULT_SESSION
    """Which of a service's windows it belongs to. A window itself does not look."""
    labels: Mapping[str, str] = field(default_factory=dict, hash=False)
    """What a service repeats in its events, such as the tenant or the model."""

    def __init__(
        self,
        role: str,
        content: str | None,
        timestamp: float | str | datetime | None = None,
        id: str | None = None,
        timezone: str | None = None,
        session_id: str = DEFAULT_SESSION,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        if content is not None and not isinstance(content, str):
            raise ValueError(f"content must be text, not {type(content).__name__}")
        if timezone is not None:
            to_zone(timezone)
        vars(self).update(
            role=role if role in (USER, ASSISTANT) else to_role(role),
            content=content or "",
            timestamp=None if timestamp is None else to_millis(timestamp),
            id=id,
            timezone=timezone,
            session_id=session_id,
            labels=dict(labels or ()),
        )


def to_role(name: str) -> str:
    """Return `user`, `assistant` or `system` for any common name of a role."""
    role = _ROLES.get(name.strip().lower()) if isinstance(name, str) else None
    if role is None:
        raise ValueError(f"role must be one of: {', '.join(_ROLES)}")
    return role


def to_millis(time: float | str | datetime) -> int:
    """Convert Unix seconds, Unix milliseconds or ISO 8601 (UTC unless it has an offset).

    A converted time converts to itself.
    """
    if type(time) is int and FIRST_MILLISECOND <= time <= _LAST_MILLISECOND:
        return time
    if isinstance(time, _EarlyMillis):
        return time
    if isinstance(time, str):
        time = _parse_time(time.strip())
    if isinstance(time, datetime):
        time = round((time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp() * 1000)
    elif isinstance(time, bool) or not isinstance(time, int | float):
        raise ValueError(f"timestamp must be a number or text, not {type(time).__name__}")
    elif time < FIRST_MILLISECOND:
        time *= 1000
    if not 0 <= time <= _LAST_MILLISECOND:
        raise ValueError("timestamp is out of range: give Unix milliseconds, seconds or ISO 8601")
    return round(time) if time >= FIRST_MILLISECOND else _EarlyMillis(round(time))


def _parse_time(text: str) -> float | datetime:
    try:
        return datetime.fromisoformat(text) if "-" in text or "T" in text else float(text)
    except ValueError:
        raise ValueError("timestamp must be Unix milliseconds, seconds or ISO 8601") from None


@lru_cache(maxsize=1024)
def to_zone(name: str) -> ZoneInfo:
    """Look up an IANA time zone."""
    try:
        return ZoneInfo(name)
    except (KeyError, TypeError, ValueError, OSError):
        raise ValueError("timezone must be an IANA name, such as Europe/Lisbon") from None

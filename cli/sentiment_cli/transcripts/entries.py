"""What the reader yields: turns, each of which knows its conversation."""

from dataclasses import dataclass, field
from typing import Any

from sentiment_engine import Message

_SESSION_FIELDS = ("session_id", "sessionKey")
_ID_FIELDS = ("id", "conversation_id", *_SESSION_FIELDS)


@dataclass(slots=True, eq=False)
class Section:
    """One list of messages in a file, or the file's loose lines."""

    fields: dict[str, Any] = field(default_factory=dict)
    """The fields around the list. Those that follow it are here once it has been read."""
    name: str = ""
    threads: dict[tuple[str, str | None], "Thread"] = field(default_factory=dict)
    """By session and sender."""
    since_reset: dict[str, dict["Thread", None]] = field(default_factory=dict)
    """By session, the threads that its next reset has to empty."""
    last_sender: str | None = None

    @property
    def session_id(self) -> str | None:
        return self.first_of(_SESSION_FIELDS) if self.fields else None

    def first_of(self, names: tuple[str, ...]) -> str | None:
        values = (self.fields.get(name) for name in names)
        return next(
            (str(value) for value in values if type(value) in (str, int) and value != ""), None
        )


@dataclass(slots=True, eq=False)
class Thread:
    """One person's side of one session, with the replies to them."""

    section: Section
    sender: str | None
    """Who this is, when OpenClaw says that it is not the owner."""
    own_session_id: str | None = None
    """The session that its messages name."""
    latest: int | None = None
    """The latest time in it that can be trusted."""

    @property
    def id(self) -> str:
        name = self.own_session_id or self.section.first_of(_ID_FIELDS) or self.section.name
        return name if self.sender is None else f"{name}#{self.sender}"

    @property
    def session_id(self) -> str | None:
        """The session that the file names, if it names one."""
        return self.own_session_id or self.section.session_id

    @property
    def title(self) -> str:
        return self.section.first_of(("title",)) or self.id


@dataclass(slots=True)
class Entry:
    thread: Thread
    message: Message | None
    """None stands for a reset."""
    labels: dict[str, Any] | None = None

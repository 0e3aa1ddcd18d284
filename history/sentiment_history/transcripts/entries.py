"""What the reader yields: entries, each of which knows its conversation."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sentiment_engine import Action, Message

Fields = dict[str, Any]

_SESSION_FIELDS = ("session_id", "sessionKey")
_ID_FIELDS = ("id", "conversation_id", *_SESSION_FIELDS, "conversationId", "sessionId", "ticket_id")
_TITLE_FIELDS = ("title", "subject")


@dataclass(slots=True, eq=False)
class MessageList:
    """One list of messages in a file. The top-level lines of a JSON Lines file form one too."""

    file: str
    fields: Fields = field(default_factory=dict)
    """The fields around the list. In a long file, those that follow it come once it is read."""
    name: str = ""
    """What it is called when it has no id."""
    host: str | None = None

    @property
    def session_id(self) -> str | None:
        return self.first_of(_SESSION_FIELDS) if self.fields else None

    @property
    def own_id(self) -> str | None:
        return self.first_of(_ID_FIELDS)

    def first_of(self, names: tuple[str, ...]) -> str | None:
        values = (self.fields.get(name) for name in names)
        return next(
            (str(value) for value in values if type(value) in (str, int) and value != ""), None
        )


@dataclass(slots=True, eq=False)
class Thread:
    """One person's side of one session, with the replies. It is complete when its list ends."""

    message_list: MessageList
    sender: str | None
    """Who this is, when OpenClaw says that it is not the owner."""
    own_session_id: str | None = None
    """The session that its messages name."""
    project: str | None = None
    """A folder or a name. A worktree is given as its repository."""
    model: str | None = None
    """The one that answered last."""
    opening: str = ""
    """The person's first words."""
    latest_ms: int | None = None
    """The latest time in it that can be trusted."""

    @property
    def id(self) -> str:
        name = self.own_session_id or self.message_list.own_id or self.message_list.name
        return name if self.sender is None else f"{name}#{self.sender}"

    @property
    def session_id(self) -> str | None:
        """The session that the file names, if it names one."""
        return self.own_session_id or self.message_list.session_id

    @property
    def title(self) -> str:
        return self.message_list.first_of(_TITLE_FIELDS) or self.opening or self.id

    @property
    def fields(self) -> Fields:
        """The fields around its list of messages."""
        return self.message_list.fields

    @property
    def host(self) -> str | None:
        """The program that wrote the file, where that can be told."""
        return self.message_list.host

    @property
    def file(self) -> str:
        return self.message_list.file

    @property
    def is_owner(self) -> bool:
        return self.sender is None


class ToolCall(NamedTuple):
    name: str
    summary: str
    """One line: the command, the file or the query."""


@dataclass(slots=True)
class Entry:
    """A message, an action or a tool call. An entry with none of those is a reset."""

    thread: Thread
    timestamp: int | None = None
    model: str | None = None
    message: Message | None = None
    """A message of the person's holds only their own words."""
    action: Action | None = None
    tool: ToolCall | None = None
    labels: Fields | None = None
    """The message's labels, such as its tenant or its true mood, or a table's other columns."""
    after_error: bool = False
    """Whether this is the person's first message since a request to the model failed."""
    answers_other_prompt: bool = False
    """Whether this reply or tool call follows a prompt with none of the person's words in it."""

    @property
    def is_reset(self) -> bool:
        return self.message is None and self.action is None and self.tool is None

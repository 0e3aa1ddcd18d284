"""What a report keeps of each conversation."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from sentiment_engine import Action, Cause, StrategyMood

SetbackKind = Literal["frustrated", "refusal", "interrupt", "correction"]
"""How the person showed a setback. A correction is one in calm words alone."""
SETBACK_KINDS: tuple[SetbackKind, ...] = get_args(SetbackKind)


class Span(NamedTuple):
    """The characters of a text on which a kind of cue fired."""

    start: int
    end: int
    kind: str


@dataclass(slots=True)
class Words:
    """All the text of a turn, with secrets masked and long parts shortened."""

    text: str = ""
    spans: tuple[Span, ...] = ()
    prose: str = ""
    """The person's message without its pastes."""
    said: str = ""
    """The assistant's last reply before the turn."""
    ran: tuple[str, ...] = ()
    """The last tools that it ran before the turn."""
    answer: str = ""
    """How its answer to the turn began, if it conceded."""


@dataclass(slots=True, eq=False)
class Chat:
    id: str = ""
    title: str = ""
    file: str = ""
    host: str | None = None
    folder: str | None = None
    """The project as the transcript gives it, which is usually a path."""
    project: str | None = None
    """The project's short name."""
    is_owners: bool = True
    turns: list["Turn"] = field(default_factory=list)
    last_reply: str = ""
    """What the assistant said after the last of `turns`."""
    opening_length: int | None = None
    """Of its first message, if `id` is only its place in a file."""
    key: str = ""
    """Stays the same from one report to the next, and gives away no name or path."""

    @property
    def started(self) -> int | None:
        return next((turn.timestamp for turn in self.turns if turn.timestamp), None)

    def backfill(self, model: str | None = None, label: str | None = None) -> None:
        """A turn that came before any reply belongs to the model and the label of the first reply.

        `model` and `label` are those of a reply that follows the last turn.
        """
        for turn in reversed(self.turns):
            turn.model = model = turn.model or model
            turn.label = label = turn.label or label


@dataclass(slots=True, eq=False)
class Turn:
    """One turn of the person's: a message, an action, or an action with the words that followed."""

    chat: Chat = field(repr=False)
    number: int
    """From 1, counting any earlier turns that the report leaves out."""
    words: Words
    timestamp: int | None
    model: str | None
    label: str | None = None
    """Its value of the label that the report compares by."""
    message_id: str | None = None
    """Of its message, or of the last one that had an id. A copy of the turn has the same."""
    request: "Turn | None" = field(default=None, repr=False)
    """The message that the assistant was answering in `words.said` and `words.ran`."""
    follows_own_turn: bool = False
    """Whether the assistant did nothing between the previous turn and this one."""
    action: Action | None = None
    setback: float = 0.0
    kinds: tuple[SetbackKind, ...] = ()
    """Empty unless the turn is a setback. It is counted under the first."""
    cause: Cause | None = None
    frustration: float = 0.0
    mood: StrategyMood | None = None
    reasons: tuple[str, ...] = ()
    cues_json: str | None = None
    """The cues that a mark needs, or None if nothing was read. A dict is three times the size."""
    uncertainty: float = 0.0
    """From 0 to 1, how near the reading came to being another mood."""
    conceded: bool = False
    """Whether the assistant answered a setback with an apology or "you're right"."""

    @property
    def is_setback(self) -> bool:
        return bool(self.kinds)

    @property
    def address(self) -> str:
        """The page opens the turn when this is typed into its search box."""
        return f"{self.chat.key}-{self.number}"


def setback_kinds(is_frustrated: bool, action: Action | None) -> tuple[SetbackKind, ...]:
    shown = ("frustrated" if is_frustrated else None, action)
    return tuple(kind for kind in SETBACK_KINDS if kind in shown) or ("correction",)

"""What a report keeps of each conversation."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from sentiment_engine import FrustrationCause, StrategyMood
from sentiment_engine.lexicon.cues import Cues


class Span(NamedTuple):
    """The characters of a text on which a kind of cue fired."""

    start: int
    end: int
    kind: str


@dataclass(slots=True)
class Words:
    """Everything in a turn that a person or an assistant wrote, cut to a length that reads well."""

    text: str = ""
    spans: tuple[Span, ...] = ()
    said: str = ""
    """The assistant's last words before the turn."""
    ran: tuple[str, ...] = ()
    """The last tools that it ran before the turn."""
    answer: str = ""
    """How its answer began, if it conceded."""


@dataclass(slots=True)
class Exchange:
    """One turn of the person's: a message, an action, or an action with the words that followed."""

    words: Words
    timestamp: int | None
    model: str | None
    origin: str | None = None
    """The id of its message, or of the last one that had one. A copy of the turn has the same."""
    friction: tuple[str, ...] = ()
    frustration: float = 0.0
    mood: StrategyMood | None = None
    cause: FrustrationCause | None = None
    reasons: tuple[str, ...] = ()
    cues: Cues | None = None
    """The window's cues, which calibration needs. None when there was nothing to read."""
    doubt: float = 0.0
    """From 0 to 1, how near the reading came to being another."""
    stopped: Literal["work", "proposal", "nothing"] | None = None
    """What a refusal or an interrupt stopped. A proposal is a plan or a question."""
    is_pointed: bool = False
    """Whether frustration or a correction is the point of the message, not a phrase deep in it."""
    conceded: bool = False
    """Whether the assistant answered with an apology or "you're right"."""

    @property
    def is_read(self) -> bool:
        return self.cues is not None


@dataclass(slots=True, eq=False)
class Dialogue:
    id: str
    title: str
    source: str
    host: str | None
    project: str | None
    is_owners: bool
    exchanges: list[Exchange]
    key: str = ""
    """Stays the same from one report to the next, and gives away no name or path."""
    first_turn: int = 1
    """The number of the first exchange kept. `--since` can leave out earlier ones."""

    @property
    def started(self) -> int | None:
        return next((each.timestamp for each in self.exchanges if each.timestamp), None)


class Place(NamedTuple):
    """Where an exchange is."""

    dialogue: Dialogue
    position: int

    @property
    def exchange(self) -> Exchange:
        return self.dialogue.exchanges[self.position]

    @property
    def turn(self) -> int:
        return self.dialogue.first_turn + self.position

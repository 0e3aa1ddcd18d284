"""What a window keeps of the person's messages: numbers and the names of cues, never text."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any

from sentiment_engine.lexicon.cues import EXTRACTOR_OF, HABITUAL, LASTING, MOMENTARY, Cues

Observations = dict[str, dict[str, float]]
"""What each custom extractor observed in one message, by the extractor's name."""

FAINT = 0.08
"""Below this strength a cue is gone."""
RECENT = 4
"""By default, no more messages than this keep a cue alive that is not a lasting one."""
_LASTING_SLOWS_DECAY_BY = 4
_REMEMBERED = HABITUAL | LASTING


@dataclass(slots=True)
class Trace:
    """Each list has one entry for each message, oldest first.

    They are columns, and not a list of objects, because a service restores and stores a window
    for nearly every message, and a list of numbers is copied and encoded in one call.
    """

    times_ms: list[int] = field(default_factory=list)
    words: list[int] = field(default_factory=list)
    carries: list[float] = field(default_factory=list)
    """The share of earlier messages' cues that survived the message and the silence before it."""
    cues: list[Cues] = field(default_factory=list)
    custom: list[Observations | None] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.times_ms)

    @property
    def last_cues(self) -> Cues:
        return self.cues[-1] if self.cues else {}

    def append(
        self, time_ms: int, words: int, carry: float, cues: Cues, custom: Observations | None
    ) -> None:
        if self.cues:
            self.cues[-1] = {k: v for k, v in self.cues[-1].items() if k not in MOMENTARY}
        self.times_ms.append(time_ms)
        self.words.append(words)
        self.carries.append(carry)
        self.cues.append(cues)
        self.custom.append(custom)

    def insert(self, one: "Trace") -> None:
        """Put the only message of another trace in its place by time, but never last."""
        time_ms = min(one.times_ms[0], self.times_ms[-1])
        place = min(bisect_right(self.times_ms, time_ms), len(self) - 1)
        self.times_ms.insert(place, time_ms)
        self.words.insert(place, one.words[0])
        self.carries.insert(place, one.carries[0])
        self.cues.insert(place, one.cues[0])
        self.custom.insert(place, one.custom[0])

    def drop_oldest(self, count: int) -> None:
        for column in (self.times_ms, self.words, self.carries, self.cues, self.custom):
            del column[:count]

    def thin(self) -> None:
        """Drop the faded cues of the message that has just ceased to be recent."""
        if len(self.cues) > RECENT:
            cues = self.cues[-RECENT - 1]
            self.cues[-RECENT - 1] = {kind: cues[kind] for kind in cues if kind in _REMEMBERED}

    def keep_only_habits(self) -> None:
        """Zero every cue. Habitual ones stay listed, so that later uses are still discounted."""
        self.cues = [{kind: 0.0 for kind in cues if kind in HABITUAL} for cues in self.cues]
        self.custom = [None] * len(self.cues)

    def alive(self) -> Cues:
        """The cues that these messages leave alive, except kinds unknown to this release."""
        alive: Cues = {}
        for cues, carry in zip(self.cues, self.carries, strict=True):
            alive = carried(alive, cues, carry)
        return {kind: alive[kind] for kind in alive if kind in EXTRACTOR_OF}

    def to_json(self) -> list[Any]:
        custom = _copied(self.custom) if any(self.custom) else None
        return [self.times_ms[:], self.words[:], self.carries[:], _copies(self.cues), custom]

    @classmethod
    def from_json(cls, columns: list[Any]) -> "Trace":
        times_ms, words, carries, cues, custom = columns
        custom = _copied(custom) if custom else [None] * len(cues)
        return cls(times_ms[:], words[:], carries[:], _copies(cues), custom)


def carried(alive: Cues, new: Cues, carry: float) -> Cues:
    """The cues that are alive after one more message."""
    cues = new.copy()
    # A mood such as tiredness outlives the message that names it.
    lasting_carry = carry ** (1 / _LASTING_SLOWS_DECAY_BY)
    for kind, strength in alive.items():
        if kind in MOMENTARY:
            continue
        strength *= lasting_carry if kind in LASTING else carry
        if kind in cues:
            cues[kind] += strength
        elif strength >= FAINT:
            cues[kind] = strength
    return cues


def can_outlast(carry: float, messages: int) -> bool:
    """Whether a cue could still be alive when its message leaves a window of this size."""
    return bool(carry ** (messages / _LASTING_SLOWS_DECAY_BY) >= FAINT)


def _copies(column: list[Cues]) -> list[Cues]:
    return [*map(dict.copy, column)]


def _copied(column: list[Observations | None]) -> list[Observations | None]:
    return [each and {name: numbers.copy() for name, numbers in each.items()} for each in column]

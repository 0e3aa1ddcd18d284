"""What a window keeps of one message: numbers and the names of cues, never text.

A trace is a plain tuple so that a snapshot is JSON as it stands, with nothing to convert.
"""

from typing import Final

from sentiment_engine.lexicon.cues import HABITUAL, LASTING, Cues

Trace = tuple[int, int, float, Cues, dict[str, dict[str, float]] | None]

TIME: Final = 0
WORDS: Final = 1
CARRY: Final = 2
"""The share of earlier messages' cues that survived this message and the silence before it."""
CUES: Final = 3
CUSTOM: Final = 4
"""What each custom extractor observed, by its name."""

FAINT: Final = 0.08
"""Below this strength a cue is gone."""
_LASTING_SLOWS_DECAY_BY = 4
RECENT: Final = 4
"""By default, no more messages than this keep a cue alive that is not a lasting one."""
_REMEMBERED = HABITUAL | LASTING


def carried(alive: Cues, trace: Trace) -> Cues:
    """The cues that are alive after one more message."""
    cues = trace[CUES].copy()
    carry = trace[CARRY]
    # A mood such as tiredness outlives the message that names it.
    lasting_carry = carry ** (1 / _LASTING_SLOWS_DECAY_BY)
    for kind, strength in alive.items():
        strength *= lasting_carry if kind in LASTING else carry
        if kind in cues:
            cues[kind] += strength
        elif strength >= FAINT:
            cues[kind] = strength
    return cues


def thinned(trace: Trace) -> Trace:
    """An older trace, with only the cues that still matter. Small rows are quick to store."""
    time, words, carry, cues, custom = trace
    return time, words, carry, {kind: cues[kind] for kind in cues if kind in _REMEMBERED}, custom


def can_outlast(carry: float, messages: int) -> bool:
    """Whether a cue could still be alive when its message leaves a window of this size."""
    return bool(carry ** (messages / _LASTING_SLOWS_DECAY_BY) >= FAINT)

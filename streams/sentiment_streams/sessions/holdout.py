"""Which conversations get no hint, and what the person's next turn was like in each arm.

A conversation's arm and tally live in its row. So every bridge answers as the worker counts, and a
restart or a rebalance carries on from the same tally.
"""

from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple, TypedDict

from sentiment_engine import SETBACK_FROM, Reading
from sentiment_streams.sessions.alerts import PERSONS_TURNS

MOST_FOLLOW_UPS = 20
"""Of one conversation, so that a single endless one cannot outweigh all the others."""


class Trial(TypedDict):
    """One conversation's part in the holdout."""

    born_ms: int
    """The time of the message that opened its window."""
    is_withheld: bool
    earned_hint: bool
    """Whether the person's last turn had a hint, given or not."""
    turns: int
    """The follow-ups whose mood could be read."""
    frustrated: int
    setback_turns: int
    """The follow-ups that could show a setback, which a bare paste also can."""
    setbacks: int


class FollowUp(NamedTuple):
    """The tally on either side of the person's next turn after one that earned a hint."""

    before: Trial
    after: Trial


def is_held_out(session_id: str, born_ms: int, share: float) -> bool:
    draw = blake2b(f"{born_ms} {session_id}".encode(), digest_size=6).digest()
    return int.from_bytes(draw) < share * 2**48


def enrol(trial: Trial | None, session_id: str, time_ms: int, share: float) -> Trial:
    """Go on with a trial, or start one. A changed share may move it to the other arm."""
    born_ms = trial["born_ms"] if trial else time_ms
    is_withheld = is_held_out(session_id, born_ms, share)
    if trial and trial["is_withheld"] == is_withheld:
        return trial
    return Trial(
        born_ms=born_ms,
        is_withheld=is_withheld,
        earned_hint=False,
        turns=0,
        frustrated=0,
        setback_turns=0,
        setbacks=0,
    )


def take_turn(trial: Trial, taken_as: str, reading: Reading) -> tuple[Trial, FollowUp | None]:
    """Note a record. A turn that could not be read is no evidence either way."""
    if taken_as not in PERSONS_TURNS:
        return trial, None
    after = trial.copy()
    after["earned_hint"] = bool(reading.hint)
    if not trial["earned_hint"] or taken_as == "unreadable":
        return after, None
    if taken_as == "read" and trial["turns"] < MOST_FOLLOW_UPS:
        after["turns"] += 1
        # A strategy that is only being held has a state that no longer names its mood.
        after["frustrated"] += reading.strategy.mood == reading.state.emotion == "frustrated"
    if trial["setback_turns"] < MOST_FOLLOW_UPS:
        after["setback_turns"] += 1
        after["setbacks"] += reading.state.setback >= SETBACK_FROM
    return after, FollowUp(trial, after)


def withhold(reading: Reading, trial: Trial | None) -> Reading:
    """The answer that a caller gets."""
    if trial and trial["is_withheld"] and reading.hint:
        return replace(reading, hint="", hint_withheld=True)
    return reading

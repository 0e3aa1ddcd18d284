"""Finds the stretches of a conversation that went wrong, and ranks them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sentiment_engine import SETBACK_FROM, Cause
from sentiment_history.report.chats import Chat, Turn

_TURNS_TO_END_A_MOMENT = 2
_STUCK_FROM = 3

_CERTAINTY_POINTS = 4.0
"""For a setback score of 1. A score on the threshold gets none."""
_FRUSTRATION_POINTS = 1.0
_CONCEDED_POINTS = 1.0
_STUCK_POINTS = 1.5
_LONG_CHARACTERS = 400
_DISCOUNT_FOR_A_LONG_MESSAGE = 0.7
"""A long message is more often a new brief that only happens to hold words of complaint."""
_DISCOUNT_PER_STRONGER_TURN = 0.5
"""Keeps a long run of doubtful setbacks from ranking first by its length alone."""


@dataclass(slots=True)
class Moment:
    turns: list[Turn]
    """Its setbacks."""
    peak: Turn
    cause: Cause | None
    is_stuck: bool
    turns_to_recover: int | None
    """From its first setback to the turn after its last. None if the report has no such turn."""
    severity: float


def worst_moments(chats: Iterable[Chat]) -> list[Moment]:
    moments = [_moment(run) for chat in chats for run in _runs(chat)]
    return sorted(moments, key=lambda each: (-each.severity, -(each.peak.timestamp or 0)))


def count_causes(moments: Iterable[Moment]) -> list[tuple[Cause, int]]:
    """How many moments each named cause has, the most frequent first."""
    return Counter(moment.cause for moment in moments if moment.cause).most_common()


def _runs(chat: Chat) -> Iterator[list[Turn]]:
    run: list[Turn] = []
    for turn in chat.turns:
        if turn.is_setback:
            if run and turn.number - run[-1].number > _TURNS_TO_END_A_MOMENT:
                yield run
                run = []
            run.append(turn)
    if run:
        yield run


def _moment(run: list[Turn]) -> Moment:
    ranked = sorted(run, key=_points, reverse=True)
    severity = sum(
        _points(turn) * _DISCOUNT_PER_STRONGER_TURN**rank for rank, turn in enumerate(ranked)
    )
    first, last = run[0], run[-1]
    # Not the engine's count of a run, which includes turns that `--since` leaves out.
    is_stuck = any(
        later.number - turn.number == _STUCK_FROM - 1
        for turn, later in zip(run, run[_STUCK_FROM - 1 :], strict=False)
    )
    return Moment(
        run,
        ranked[0],
        next((turn.cause for turn in ranked if turn.cause not in (None, "other")), None),
        is_stuck,
        None if last is last.chat.turns[-1] else last.number + 1 - first.number,
        round(severity + _STUCK_POINTS * is_stuck, 2),
    )


def _points(turn: Turn) -> float:
    """Signs of different kinds add up, since each can be wrong in its own way."""
    points = (
        _CERTAINTY_POINTS * (turn.setback - SETBACK_FROM) / (1 - SETBACK_FROM)
        + _FRUSTRATION_POINTS * turn.frustration
        + _CONCEDED_POINTS * turn.conceded
    )
    return (
        points * _DISCOUNT_FOR_A_LONG_MESSAGE
        if len(turn.words.prose) > _LONG_CHARACTERS
        else points
    )

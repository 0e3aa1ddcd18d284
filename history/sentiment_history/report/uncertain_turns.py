"""Picks the readings on which a person's verdict would teach calibration the most."""

from collections.abc import Iterable, Mapping

from sentiment_engine import DIMENSION_OF_MOOD, State
from sentiment_history.report.chats import Chat, Turn

_MOST_OFFERED = 300
_DISCOUNT_PER_EARLIER_PICK = 0.85


def uncertainty(state: State, thresholds: Mapping[str, Mapping[str, float]]) -> float:
    """1 when a mood's score is on its threshold, and 0 when every score is 0 or 1."""
    nearness = 0.0
    for dimension in DIMENSION_OF_MOOD.values():
        score, enter = getattr(state, dimension), thresholds[dimension]["enter"]
        room = enter if score < enter else 1 - enter
        if room:
            nearness = max(nearness, 1 - abs(score - enter) / room)
    return nearness


def most_uncertain(chats: Iterable[Chat]) -> list[Turn]:
    """Spread over conversations, since a second verdict on the same one teaches less."""
    worth: dict[Turn, float] = {}
    for chat in chats:
        read = [turn for turn in chat.turns if turn.cues_json]
        read.sort(key=lambda turn: -turn.uncertainty)
        for rank, turn in enumerate(read[:_MOST_OFFERED]):
            worth[turn] = turn.uncertainty * _DISCOUNT_PER_EARLIER_PICK**rank
    return sorted(worth, key=worth.__getitem__, reverse=True)[:_MOST_OFFERED]

"""Picks the readings on which a person's verdict would teach the most."""

from collections.abc import Iterable, Mapping

from sentiment_engine import DIMENSION_OF_MOOD, State
from sentiment_history.report.dialogues import Dialogue, Place

_MOST_OFFERED = 300
_EACH_FURTHER_FROM_A_CONVERSATION = 0.85


def doubt(state: State, thresholds: Mapping[str, Mapping[str, float]]) -> float:
    """1 when a mood's score is on its threshold, and 0 when every score is at an end."""
    nearness = 0.0
    for dimension in DIMENSION_OF_MOOD.values():
        score, enter = getattr(state, dimension), thresholds[dimension]["enter"]
        room = enter if score < enter else 1 - enter
        if room:
            nearness = max(nearness, 1 - abs(score - enter) / room)
    return nearness


def most_doubtful(dialogues: Iterable[Dialogue]) -> list[Place]:
    """Spread over conversations, since calibration learns little from one conversation twice."""
    worth: dict[Place, float] = {}
    for dialogue in dialogues:
        read = [Place(dialogue, at) for at, each in enumerate(dialogue.exchanges) if each.is_read]
        read.sort(key=lambda place: -place.exchange.doubt)
        for rank, place in enumerate(read[:_MOST_OFFERED]):
            worth[place] = place.exchange.doubt * _EACH_FURTHER_FROM_A_CONVERSATION**rank
    return sorted(worth, key=worth.__getitem__, reverse=True)[:_MOST_OFFERED]

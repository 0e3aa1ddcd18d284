"""Finds the stretches of a conversation that went wrong, and ranks them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sentiment_history.report.dialogues import Dialogue, Exchange, Place

_CALM_TURNS_TO_RECOVER = 2
_LONGEST_PAUSE_MS = 60 * 60 * 1000
_REQUEST_CHARACTERS = range(20, 500)
"""A shorter message is more likely a "yes, go on" than the request, and a longer one a paste."""
_REQUEST_REACH = 4

# What each sign says about the assistant having gone wrong. People also stop an assistant because
# they changed their mind, so an action says least. The assistant's own admission says most.
_FRUSTRATION = 2.0
_CONCEDED = 2.0
_POINTED = 1.0
_NAMED_CAUSE = 1.0
_ACTION = 0.4
_ACTION_WITH_WORDS = 0.8
_BLAME_FOR_STOPPING = {"work": 1.0, "proposal": 0.3, "nothing": 0.0, None: 1.0}
"""A plan is offered to be turned down, and a person who stops nothing is editing their message."""
_EACH_FURTHER_TURN = 0.5
"""Each turn counts this much of the one above it, so that length alone never ranks first."""


@dataclass(slots=True)
class Episode:
    dialogue: Dialogue
    positions: list[int]
    """The exchanges with friction."""
    peak: Place
    request: Place | None
    """What the person had asked for."""
    cause: str | None
    turns_to_recover: int | None
    """Turns from the first friction until calm. None if the conversation stopped before that."""
    severity: float


def worst_first(dialogues: Iterable[Dialogue]) -> list[Episode]:
    episodes = [_episode(dialogue, run) for dialogue in dialogues for run in _runs(dialogue)]
    return sorted(episodes, key=lambda each: (-each.severity, -(each.peak.exchange.timestamp or 0)))


def _runs(dialogue: Dialogue) -> Iterator[list[int]]:
    run: list[int] = []
    for position, exchange in enumerate(dialogue.exchanges):
        if not exchange.friction:
            continue
        if run and (
            position - run[-1] > _CALM_TURNS_TO_RECOVER
            or _walked_away(dialogue.exchanges[run[-1]], exchange)
        ):
            yield run
            run = []
        run.append(position)
    if run:
        yield run


def _walked_away(before: Exchange, after: Exchange) -> bool:
    if not (before.timestamp and after.timestamp):
        return False
    return after.timestamp - before.timestamp > _LONGEST_PAUSE_MS


def _episode(dialogue: Dialogue, run: list[int]) -> Episode:
    exchanges = dialogue.exchanges
    ranked = sorted(run, key=lambda position: -_evidence(exchanges[position]))
    severity = sum(
        _evidence(exchanges[position]) * _EACH_FURTHER_TURN**rank
        for rank, position in enumerate(ranked)
    )
    causes = [cause for position in ranked if (cause := exchanges[position].cause)]
    after = run[-1] + 1
    recovered = after < len(exchanges) and not exchanges[after].friction
    return Episode(
        dialogue,
        run,
        Place(dialogue, ranked[0]),
        _request(dialogue, run[0]),
        min(causes, key=lambda cause: cause == "other", default=None),
        after - run[0] if recovered else None,
        round(severity, 2),
    )


def _evidence(exchange: Exchange) -> float:
    """Signs of different kinds add up, since each can be wrong in its own way."""
    action = _ACTION_WITH_WORDS if exchange.words.text else _ACTION
    objection = (
        action * bool(exchange.stopped)
        + _POINTED * exchange.is_pointed
        + _NAMED_CAUSE * (exchange.cause not in (None, "other"))
    )
    return (
        objection * _BLAME_FOR_STOPPING[exchange.stopped]
        + _FRUSTRATION * exchange.frustration
        + _CONCEDED * exchange.conceded
    )


def _request(dialogue: Dialogue, start: int) -> Place | None:
    before = [Place(dialogue, each) for each in range(max(0, start - _REQUEST_REACH), start)]
    worded = [place for place in reversed(before) if place.exchange.words.text]
    full = (place for place in worded if len(place.exchange.words.text) in _REQUEST_CHARACTERS)
    return next(full, worded[0] if worded else None)

"""A state or strategy with its session beside its fields, as tools and resources give it."""

from dataclasses import dataclass, fields
from operator import attrgetter

from sentiment_engine import Signal, State, Strategy

_state_values = attrgetter(*(field.name for field in fields(State)))
_strategy_values = attrgetter(*(field.name for field in fields(Strategy)))


@dataclass(frozen=True, kw_only=True)
class SessionState(State):
    """The person's estimated state. `valence` runs from -1 to 1, the other scores from 0 to 1."""

    session_id: str | None


@dataclass(frozen=True, kw_only=True)
class SessionStrategy(Strategy):
    """How the assistant should answer this turn."""

    session_id: str


@dataclass
class SessionSignals:
    session_id: str
    signals: tuple[Signal, ...]


def state_of(session_id: str | None, state: State) -> SessionState:
    return SessionState(*_state_values(state), session_id=session_id)


def strategy_of(session_id: str, strategy: Strategy) -> SessionStrategy:
    return SessionStrategy(*_strategy_values(strategy), session_id=session_id)

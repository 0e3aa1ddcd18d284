"""Choosing sessions, and their events, by label and mood."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sentiment_engine import StrategyMood
from sentiment_streams.errors import Refused
from sentiment_streams.records import Event, StrategyEvent


@dataclass(frozen=True)
class SessionFilter:
    labels: dict[str, str] = field(default_factory=dict)
    mood: StrategyMood | None = None
    session_id: str | None = None

    def passes(self, event: Event) -> bool:
        """Whoever follows a mood also hears when a session leaves it."""
        ended_mood = event.previous_mood if isinstance(event, StrategyEvent) else None
        return (
            self.session_id in (None, event.session_id)
            and self.mood in (None, event.mood, ended_mood)
            and self.labels.items() <= event.labels.items()
        )


def parse_labels(pairs: Iterable[str]) -> dict[str, str]:
    """Read `tenant=acme`, or `tenant:acme`, which needs no escape in a query."""
    labels: dict[str, str] = {}
    for pair in pairs:
        name, _, value = pair.partition("=" if "=" in pair else ":")
        if not (name and value):
            raise Refused("label: must be NAME=VALUE, such as tenant=acme")
        if labels.setdefault(name, value) != value:
            raise Refused("label: one name has two values, and a session must match every label")
    return labels

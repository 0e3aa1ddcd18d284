"""The rule for when a conversation needs a person. Both runtimes and `analyze` call it."""

from typing import TypedDict

from sentiment_engine import SETBACK_FROM, Reading, Window
from sentiment_engine.lexicon.cues import EXTRACTORS

PERSONS_TURNS = ("read", "paste", "unreadable")
"""The values of `Window.last_turn` after a message that the person wrote."""

BUILT_IN_REASONS = ("wants_human", "stuck", "angry")
STUCK_FROM = 3
"""Setbacks in a row."""
ANGRY_FROM = 0.8
"""The least frustration for `angry`. The turn also needs a `HEAT` cue, or to be the second in a
row at this level."""
HEAT = frozenset({
    "angry_emoji", "capitals", "exasperation", "giving_up", "hostility", "incredulous_marks",
    "insult", "many_tries", "oath", "repeated_exclamation", "sarcasm", "shouting", "swearing",
    "ultimatum", "verdict",
})  # fmt: skip
"""Cues of strong feeling. The score says how surely a person is frustrated, and not how much."""
CALM_TURNS_TO_REARM = 2
STALE_AFTER_MS = 5 * 60_000
"""A message that arrives this long after its own time is history, and calls nobody in."""

CALLS_FOR_ALERT = "calls for an alert"
"""In a signal's evidence, this says that the newest message matched an alert pattern."""


class Episode(TypedDict):
    """What the rule remembers of a conversation, from the first trouble until it is calm again."""

    raised: list[str]
    calm_turns: int
    frustration: float
    """As of the person's last turn."""
    expires_at: int
    """When that turn leaves the window."""


_NO_EPISODE = Episode(raised=[], calm_turns=0, frustration=0.0, expires_at=0)


def check_alerts(
    episode: Episode | None, window: Window, reading: Reading, *, is_stale: bool = False
) -> tuple[Episode | None, list[str]]:
    """Call this after each message. It gives the next episode, and the reasons to raise now.

    A stale message raises nothing and uses up no reason, so the next fresh one still can.
    """
    state, taken_as = reading.state, window.last_turn
    is_persons_turn = taken_as in PERSONS_TURNS
    if not is_persons_turn and not (taken_as == "assistant" and window.reply_failed):
        return episode, []
    if episode is None or state.timestamp >= episode["expires_at"]:
        episode = _NO_EPISODE

    reasons = ["stuck"] if state.setbacks_in_a_row >= STUCK_FROM else []
    frustration, calm_turns = episode["frustration"], 0
    if is_persons_turn:
        if window.asks_for_human:
            reasons.insert(0, "wants_human")
        if state.frustration >= ANGRY_FROM and _is_angry(window, reading, frustration):
            reasons.append("angry")
        for signal in state.signals[len(EXTRACTORS) :]:  # Those of patterns come last.
            if CALLS_FOR_ALERT in signal.evidence:
                reasons.append(signal.name)
        frustration = state.frustration
        if not (reasons or state.setbacks_in_a_row or reading.strategy.mood == "frustrated"):
            # A paste, or a language that cannot be read, is no sign of calm or of trouble.
            calm_turns = episode["calm_turns"] + (taken_as == "read")

    raised = [] if calm_turns >= CALM_TURNS_TO_REARM else episode["raised"]
    new = []
    if reasons and not is_stale:
        new = [each for each in dict.fromkeys(reasons) if each not in raised]
    if not (raised or new or frustration >= ANGRY_FROM):
        return None, []
    after: Episode = {
        "raised": raised + new,
        "calm_turns": calm_turns,
        "frustration": frustration,
        "expires_at": window.expires_at or 0,
    }
    return after, new


def check_late_alerts(
    episode: Episode | None, alone: Window, reading: Reading
) -> tuple[Episode | None, list[str]]:
    """The same for a turn that was read behind a newer one, and is `alone` in its window.

    It raises what it would have raised by itself, and is no calm turn.
    """
    ongoing = (
        episode if episode and reading.state.timestamp < episode["expires_at"] else _NO_EPISODE
    )
    _, reasons = check_alerts(None, alone, reading)
    if not (new := [each for each in reasons if each not in ongoing["raised"]]):
        return episode, []
    after: Episode = {
        "raised": ongoing["raised"] + new,
        "calm_turns": 0,
        "frustration": ongoing["frustration"],
        "expires_at": max(ongoing["expires_at"], alone.expires_at or 0),
    }
    return after, new


def _is_angry(window: Window, reading: Reading, frustration_before: float) -> bool:
    state = reading.state
    if reading.strategy.mood != "frustrated":
        return False
    # Frustration carries over a turn such as "ok", so a second turn must complain too.
    complains = state.setback >= SETBACK_FROM or state.frustration >= frustration_before
    is_sustained = frustration_before >= ANGRY_FROM and complains
    return is_sustained or not HEAT.isdisjoint(window.last_cues())

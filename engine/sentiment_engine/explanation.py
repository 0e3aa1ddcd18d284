"""Says in plain words what a reading is and why."""

from sentiment_engine import tables
from sentiment_engine.cues import DESCRIPTIONS, EXTRACTORS
from sentiment_engine.reading import DIMENSIONS, Reading, State


def reasons(state: State) -> list[str]:
    """Short phrases for the cues behind a state, those that bear on its scores most first."""
    weights = tables.load("weights")
    scores = {name: getattr(state, name) for name in DIMENSIONS if name != "engagement"}
    scores["valence"] = state.valence / 2
    bearing: dict[str, float] = {}
    for signal in state.signals:
        if signal.name in EXTRACTORS:
            for kind in signal.evidence:
                pull = max(weights[name].get(kind, 0) * score for name, score in scores.items())
                bearing[DESCRIPTIONS[kind]] = pull
        elif signal.score > 0:
            bearing[f"the {signal.name} extractor"] = signal.score
    return [text for text in sorted(bearing, key=lambda t: -bearing[t]) if bearing[text] >= 0.05]


def explain(reading: Reading) -> str:
    """The whole reading, for the person it is about."""
    state, strategy = reading.state, reading.strategy
    if not state.window_size:
        return "No recent messages, so there is no reading."
    messages = "message" if state.window_size == 1 else "messages"
    because = "; ".join(reasons(state)[:6]) or "nothing stands out"
    if state.confidence <= 0.2:
        because += (
            " (unsure: the last message is old, only a paste, or in a language not read here)"
        )
    return "\n".join(
        [
            f"Reading: {state.emotion} "
            f"(confidence {state.confidence:.2f}, from {state.window_size} {messages})",
            ", ".join(f"{name} {getattr(state, name):.2f}" for name in DIMENSIONS),
            f"Why: {because}",
            f"Reply style: {strategy.style}. {' '.join(strategy.suggestions)}".strip(),
        ]
    )

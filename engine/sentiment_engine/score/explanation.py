"""Says in plain words what a reading is and why."""

from functools import cache

from sentiment_engine import data_files
from sentiment_engine.extract.observation import UNSURE
from sentiment_engine.lexicon.cues import DESCRIPTIONS, EXTRACTORS
from sentiment_engine.reading import DIMENSION_OF_MOOD, DIMENSIONS, Reading, State

_MOODS = tuple(DIMENSION_OF_MOOD.values())
_WORTH_NAMING = 0.12


def reasons(state: State) -> list[str]:
    """Short phrases for the cues behind a state, those that bear on its scores most first."""
    bearing: dict[str, float] = {}
    weights = _weights_by_cue()
    for signal in state.signals:
        if signal.name not in EXTRACTORS:
            bearing[f"the {signal.name} extractor"] = signal.score
            continue
        for kind in signal.evidence:
            most = 0.0
            for name, weight in weights[kind]:
                if (pull := weight * getattr(state, name)) > most:
                    most = pull
            if most >= _WORTH_NAMING:
                bearing[DESCRIPTIONS[kind]] = most
    return [
        text for text in sorted(bearing, key=bearing.__getitem__, reverse=True) if bearing[text]
    ]


@cache
def _weights_by_cue() -> dict[str, list[tuple[str, float]]]:
    """The shipped weights that make a cue a reason: for a mood, or for the tone either way."""
    table = data_files.load("weights")
    return {
        kind: [(name, table[name][kind]) for name in (*_MOODS, "valence") if kind in table[name]]
        for kind in DESCRIPTIONS
    }


def explain(reading: Reading) -> str:
    """The whole reading, for the person it is about."""
    state, strategy = reading.state, reading.strategy
    if not state.window_size:
        return "No recent messages, so there is no reading."
    messages = "message" if state.window_size == 1 else "messages"
    because = "; ".join(reasons(state)[:6]) or "nothing stands out"
    if state.confidence <= UNSURE:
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
